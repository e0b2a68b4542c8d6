import { ownValue } from '@roost/shared/data';
import type { Notice } from '@roost/shared/errors';
import { createLibrary, type FileAccess } from '../hcl/functions/library.ts';
import { parseHcl } from '../hcl/parser.ts';
import type { Source } from '../hcl/place.ts';
import { Budget, type HclFunction, type Scope } from '../hcl/scope.ts';
import type { Block } from '../hcl/syntax.ts';
import { asBool, asString, boolValue, isSequence, setValue, stringValue, type Value } from '../hcl/value.ts';
import { fileScopeOf } from '../nomad/file/file-scope.ts';
import { Findings } from '../nomad/file/findings.ts';
import { constantScope, declareVariables } from '../nomad/file/variable-declarations.ts';
import type { VariableInputs } from '../nomad/file/variable-values.ts';
import { evaluateSection, type Section } from './hcl-sections.ts';
import { fileShape } from './hcl-shapes.ts';

type Read = string | boolean | readonly string[];

/** A file, and all from outside it that HCL needs to evaluate in the same way on any machine. */
export interface SealedFile extends Source, Pick<VariableInputs, 'variableFlags' | 'variableFiles'> {
  /** What `file()` and its kin gave, by call. */
  readonly reads?: Readonly<Record<string, Read>>;
}

/** Goes by the name, or else by the first line that is no comment, which opens a block. */
export function isHcl({ file, text }: Source): boolean {
  if (/\.(hcl|nomad|ya?ml|json)$/i.test(file)) return /\.(hcl|nomad)$/i.test(file);
  const first = /^[ \t\uFEFF]*([^#\s].{0,300})/m.exec(text)?.[1] ?? '';
  return /^(\/[/*]|\w+([ \t]+("[^"]*"|[\w-]+))*[ \t]*\{)/.test(first);
}

export function isJobFile(source: Source): boolean {
  return isHcl(source) && parseHcl(source.text, source.file).blocks.some(({ type }) => type === 'job');
}

/** Evaluates a file on the user's machine, and keeps what it took from there. Of the flags, those that it declares. */
export function sealHcl(source: Source, inputs: VariableInputs, access: FileAccess): SealedFile {
  const reads: Record<string, Read> = {};
  const functions = withDisk(createLibrary(access), (call, read) => {
    const value = read();
    if (isSequence(value)) reads[call] = value.items.map(asString);
    else reads[call] = value.kind === 'bool' ? asBool(value) : asString(value);
    return value;
  });
  const { variableFlags } = evaluateFile(source, inputs, functions, new Budget());
  return { ...source, variableFlags, variableFiles: inputs.variableFiles, reads };
}

/** Touches no disk: a call that the file was not sealed with is refused. */
export function evaluateHcl(sealed: SealedFile, budget: Budget): Evaluated {
  const functions = withDisk(createLibrary(), (call, refuse) => {
    const read = ownValue(sealed.reads ?? {}, call);
    if (read === undefined) return refuse();
    if (typeof read === 'object') return setValue(read.map(stringValue));
    return typeof read === 'string' ? stringValue(read) : boolValue(read);
  });
  return evaluateFile(sealed, sealed, functions, budget);
}

interface Evaluated {
  readonly sections: readonly Section[];
  readonly notices: readonly Notice[];
  readonly variableFlags: Readonly<Record<string, string>>;
}

type Functions = ReadonlyMap<string, HclFunction>;
const declarations = ['variable', 'variables', 'locals'];

function evaluateFile({ file, text }: Source, inputs: VariableInputs, functions: Functions, budget: Budget): Evaluated {
  const findings = new Findings();
  const body = parseHcl(text, file);
  const blocksOf = (...types: string[]): Block[] => body.blocks.filter(({ type }) => types.includes(type));
  for (const { range } of blocksOf('job')) {
    findings.error(range, 'This is a Nomad job, not a pool or a host config.', 'Run it with: roost job run FILE');
  }
  findings.throwErrors();
  const root: Scope = { variables: new Map(), functions, budget };
  const declared = declareVariables(blocksOf('variable', 'variables'), constantScope(root), findings);
  findings.throwErrors();
  // The other flags may be for another file of the same command.
  const flags = Object.fromEntries(Object.entries(inputs.variableFlags ?? {}).filter(([name]) => declared.has(name)));
  const own = { ...inputs, variableFlags: flags, isStrict: false };
  const { scope, fromEnv } = fileScopeOf(body, declared, own, root, findings);

  const blocks = body.blocks.filter(({ type }) => !declarations.includes(type));
  const block = { type: '', labels: [], range: body.range, body: { ...body, blocks } };
  const { inner } = evaluateSection({ block, scope }, fileShape, findings);
  findings.throwErrors();
  return { sections: inner, notices: findings.notices(), variableFlags: { ...fromEnv, ...flags } };
}

/** Passes each call of a function that reads the disk through `answer`. */
function withDisk(library: Functions, answer: (call: string, original: () => Value) => Value): Functions {
  const functions = new Map(library);
  for (const name of ['abspath', 'file', 'filebase64', 'fileexists', 'fileset', 'pathexpand']) {
    const original = library.get(name);
    if (!original || !('call' in original)) continue;
    functions.set(name, {
      ...original,
      call: (args, budget) =>
        answer(`${name}(${args.map((arg) => JSON.stringify(asString(arg))).join(', ')})`, () =>
          original.call(args, budget),
        ),
    });
  }
  return functions;
}
