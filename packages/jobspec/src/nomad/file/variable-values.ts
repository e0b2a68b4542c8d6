import { ownValue } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { evaluate } from '../../hcl/evaluate.ts';
import { parseHcl, parseHclExpression } from '../../hcl/parser.ts';
import { at, errorAt } from '../../hcl/place.ts';
import { childScope, type Scope } from '../../hcl/scope.ts';
import { sourceOf } from '../../hcl/source.ts';
import { convert } from '../../hcl/types.ts';
import { asBool, isMapping, isSequence, objectValue, stringValue, type Value } from '../../hcl/value.ts';
import { minSensitiveLength } from '../../hide-in-job.ts';
import { isSecretName } from '../../secrets.ts';
import type { Findings } from './findings.ts';
import { type Entry, entriesOf, looksLikeJson, parseJson } from './json-syntax.ts';
import { naming } from './naming.ts';
import { constantScope, type Variable } from './variable-declarations.ts';

export interface VariableInputs {
  /** From -var. These win over the files. */
  readonly variableFlags?: Readonly<Record<string, string>>;
  /** From -var-file. A later one wins over an earlier one, and all of them over the environment. */
  readonly variableFiles?: readonly VariableFile[];
  /** Only NOMAD_VAR_* is read. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Unless this is false, a value for an undeclared variable is an error rather than a notice. */
  readonly isStrict?: boolean;
  /** For a survey of many files: these names are collected and not reported, and an unset variable gets a stand-in. */
  readonly variableGaps?: { readonly unset: Set<string>; readonly undeclared: Set<string> };
  /** Collects the texts in the variables that are marked sensitive, or that only have a secret's name. */
  readonly secrets?: { readonly marked: Set<string>; readonly named: Set<string> };
}

export interface VariableFile {
  readonly file: string;
  readonly text: string;
}

export interface AssignedVariables {
  /** The value of `var`. */
  readonly values: Value;
  /** The environment's values that nothing overrode, by variable. */
  readonly fromEnv: Readonly<Record<string, string>>;
}

/** Gives each variable its value from the strongest source that has one, and validates it. */
export function assignVariables(
  declared: ReadonlyMap<string, Variable>,
  inputs: VariableInputs,
  scope: Scope,
  findings: Findings,
): AssignedVariables {
  const constants = constantScope(scope);
  const winners = new Map<string, { readonly assignment: Assignment; readonly value: Value | undefined }>();
  for (const assignment of assignmentsOf(declared, inputs, findings)) {
    const variable = declared.get(assignment.name);
    if (variable) {
      const value = findings.attempt(() => assignedValue(assignment, variable, constants, findings, inputs));
      winners.set(variable.name, { assignment, value });
    } else if (inputs.variableGaps) inputs.variableGaps.undeclared.add(assignment.name);
    else noteUndeclared(assignment, declared, inputs.isStrict ?? true, scope, findings);
  }

  const values = new Map<string, Value>();
  for (const variable of declared.values()) {
    const winner = winners.get(variable.name);
    const value = winner ? winner.value : variable.defaultValue;
    if (value) values.set(variable.name, noted(value, variable, inputs));
    if (value) validate(variable, value, winner?.assignment.origin ?? 'its default', scope, findings);
    else if (!winner && inputs.variableGaps) {
      inputs.variableGaps.unset.add(variable.name);
      values.set(variable.name, standInFor(variable, constants));
    } else if (!winner) noteUnset(variable, findings);
  }
  const fromEnv = [...winners].flatMap(([name, { assignment }]) =>
    assignment.kind === 'env' ? [[name, assignment.text]] : [],
  );
  return { values: objectValue(values), fromEnv: Object.fromEntries(fromEnv) };
}

/** `origin` names the source in messages. */
type Assignment = { readonly name: string; readonly origin: string } & (
  | { readonly kind: 'env' | 'flag'; readonly text: string }
  | { readonly kind: 'file'; readonly entry: Entry }
);

/** Weakest first. */
function assignmentsOf(
  declared: ReadonlyMap<string, Variable>,
  inputs: VariableInputs,
  findings: Findings,
): Assignment[] {
  const fromEnv = [...declared.keys()].flatMap((name): Assignment[] => {
    const text = ownValue(inputs.env ?? {}, `NOMAD_VAR_${name}`);
    return text === undefined ? [] : [{ kind: 'env', name, origin: `NOMAD_VAR_${name}`, text }];
  });
  const fromFiles = (inputs.variableFiles ?? []).flatMap((file) =>
    readVariableFile(file, findings).map(
      (entry): Assignment => ({ kind: 'file', name: entry.key, origin: file.file, entry }),
    ),
  );
  const fromFlags = Object.entries(inputs.variableFlags ?? {}).map(
    ([name, text]): Assignment => ({ kind: 'flag', name, origin: `-var ${name}`, text }),
  );
  return [...fromEnv, ...fromFiles, ...fromFlags];
}

function readVariableFile({ file, text }: VariableFile, findings: Findings): Entry[] {
  if (looksLikeJson(text)) {
    const root = parseJson(sourceOf(text, file));
    if (root.kind !== 'object')
      throw errorAt(root.range, 'A variable file in JSON is an object.', 'Write {"NAME": VALUE}.');
    // In HCL's JSON syntax, this key is a comment.
    return entriesOf(root).filter(({ key }) => key !== '//');
  }
  const body = parseHcl(text, file);
  for (const { range } of body.blocks) {
    findings.error(
      range,
      'A variable file holds only values, not blocks.',
      'Write NAME = VALUE here, and declare the variable in the job file.',
    );
  }
  return body.attributes.map(({ name, range, expression }) => ({ key: name, range, value: expression }));
}

function assignedValue(
  assignment: Assignment,
  variable: Variable,
  scope: Scope,
  findings: Findings,
  inputs: VariableInputs,
): Value {
  const { name, type, isTypeFromDefault } = variable;
  const subject = `var.${name} from ${assignment.origin}`;
  const range = assignment.kind === 'file' ? assignment.entry.value.range : variable.range;
  const given = at(range, () =>
    naming(subject, () =>
      assignment.kind === 'file' ? evaluate(assignment.entry.value, scope) : readText(assignment.text, variable, scope),
    ),
  );
  noted(given, variable, inputs);
  if (!type) return given;
  const typeHint = isTypeFromDefault
    ? 'This variable has the exact type of its default. Give it a type, such as list(string).'
    : undefined;
  const value = at(range, () => naming(subject, () => convert(given, type), typeHint));
  const lost = lostKey(given, value);
  if (lost !== undefined)
    findings.notice(range, `The type of var.${name} has no "${lost}", so it has no effect.`, typeHint);
  return value;
}

function noted(value: Value, variable: Variable, inputs: VariableInputs): Value {
  if (isMapping(value)) for (const each of value.entries.values()) noted(each, variable, inputs);
  else if (isSequence(value)) for (const each of value.items) noted(each, variable, inputs);
  else if (value.kind === 'string' && value.value.length >= minSensitiveLength) {
    if (variable.isSensitive) inputs.secrets?.marked.add(value.value);
    else if (isSecretName(variable.name)) inputs.secrets?.named.add(value.value);
  }
  return value;
}

/** A string or number is taken as it is typed; anything else is HCL. */
function readText(text: string, { name, type }: Variable, scope: Scope): Value {
  if (!type || type.kind === 'string' || type.kind === 'number') return stringValue(text);
  try {
    return evaluate(parseHclExpression(text, name), scope);
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    // The error's own place would show the value, which may be a secret.
    const hint = `Write it as HCL, in single quotes for the shell, such as true, '["a", "b"]' or '{a = "b"}'.`;
    throw new RoostError(error.code, error.message, { hint });
  }
}

/** Converting to an object type drops the attributes that it does not name. */
function lostKey(given: Value, kept: Value | undefined): string | undefined {
  if (kept && isMapping(given) && isMapping(kept)) {
    const lost = [...given.entries].map(([key, item]) =>
      kept.entries.has(key) ? lostKey(item, kept.entries.get(key)) : key,
    );
    return lost.find((key) => key !== undefined);
  }
  if (!kept || !isSequence(given) || !isSequence(kept)) return undefined;
  return given.items.map((item, index) => lostKey(item, kept.items[index])).find((key) => key !== undefined);
}

function validate(
  { name, validations }: Variable,
  value: Value,
  origin: string,
  scope: Scope,
  findings: Findings,
): void {
  const own = childScope({ ...scope, undefinedVariable: undefined }, [['var', objectValue([[name, value]])]]);
  for (const { condition, message } of validations) {
    const holds = findings.attempt(() => at(condition.range, () => asBool(evaluate(condition, own))));
    if (holds === false) findings.error(condition.range, `Wrong value for var.${name} from ${origin}: ${message}`);
  }
}

function noteUndeclared(
  assignment: Assignment,
  declared: ReadonlyMap<string, Variable>,
  isStrict: boolean,
  scope: Scope,
  findings: Findings,
): void {
  const { name, kind } = assignment;
  const range = kind === 'file' ? assignment.entry.range : undefined;
  const message = `The job declares no variable "${name}", which ${kind === 'file' ? 'this file' : '-var'} sets.`;
  scope.budget.charge(declared.size);
  const suggestion = didYouMean(name, declared.keys());
  if (isStrict)
    findings.error(range, message, suggestion ?? `Add variable "${name}" {} to the job, or pass -hcl2-strict=false.`);
  else findings.notice(range, message, suggestion);
}

function noteUnset({ name, range }: Variable, findings: Findings): void {
  const hint = `Pass -var ${name}=VALUE or -var-file FILE, set NOMAD_VAR_${name}, or give it a default.`;
  findings.error(range, `The variable "${name}" has no value.`, hint);
}

const standIns: Readonly<Record<string, string>> = { number: '1', bool: 'false', list: '[]', set: '[]', map: '{}' };

function standInFor({ name, type }: Pick<Variable, 'name' | 'type'>, scope: Scope): Value {
  if (type?.kind === 'object') {
    const members = [...type.attributes].map(
      ([key, each]) => [key, standInFor({ name: key, type: each }, scope)] as const,
    );
    return objectValue(new Map(members));
  }
  const text = ownValue(standIns, type?.kind ?? '');
  return text ? evaluate(parseHclExpression(text, name), scope) : stringValue(`var-${name.replaceAll('_', '-')}`);
}
