import { RoostError } from '@roost/shared/errors';
import { evaluate } from '../../hcl/evaluate.ts';
import { at, placeOf, type Range } from '../../hcl/place.ts';
import type { HclFunction, Scope } from '../../hcl/scope.ts';
import type { Block, Expression } from '../../hcl/syntax.ts';
import { convert, parseType, type Type, typeOf } from '../../hcl/types.ts';
import { asBool, asString, type Value } from '../../hcl/value.ts';
import { attributeNamed, checkLabels, checkNames, type Vocabulary } from './body-check.ts';
import type { Findings } from './findings.ts';
import { naming } from './naming.ts';

export interface Variable {
  readonly name: string;
  readonly range: Range;
  /** Undefined when there is neither a type nor a default. */
  readonly type: Type | undefined;
  readonly isTypeFromDefault: boolean;
  readonly defaultValue: Value | undefined;
  readonly validations: readonly Validation[];
  readonly isSensitive?: boolean;
}

export interface Validation {
  readonly condition: Expression;
  readonly message: string;
}

/** Reads the `variable` and `variables` blocks. `scope` is one from `constantScope`. */
export function declareVariables(blocks: readonly Block[], scope: Scope, findings: Findings): Map<string, Variable> {
  const declared = new Map<string, Variable>();
  for (const block of blocks) {
    const variables = findings.attempt(() =>
      block.type === 'variable' ? [readVariable(block, scope, findings)] : readVariables(block, scope, findings),
    );
    for (const variable of variables ?? []) {
      const first = declared.get(variable.name);
      if (first) {
        const hint = `The first is on line ${placeOf(first.range).line}. Remove or rename one.`;
        findings.error(variable.range, `The variable "${variable.name}" is declared twice.`, hint);
      } else declared.set(variable.name, variable);
    }
  }
  return declared;
}

/** As in Nomad, the value of a variable can use neither names nor functions. */
export function constantScope({ functions, budget }: Scope): Scope {
  const refusal: HclFunction = {
    parameters: [],
    variadic: 'arguments',
    callLazily: () => {
      throw new RoostError('invalid', "A variable's value cannot call a function.", {
        hint: 'Call it in a locals block.',
      });
    },
  };
  return {
    variables: new Map(),
    functions: new Map([...functions.keys()].map((name) => [name, refusal])),
    budget,
    undefinedVariable: () => {
      const hint = 'Put text in double quotes, write $${ for a literal ${, and compute values in a locals block.';
      throw new RoostError('invalid', "A variable's value cannot refer to a name.", { hint });
    },
  };
}

const variableVocabulary: Vocabulary = {
  where: 'in this variable block',
  attributes: ['type', 'default', 'description', 'sensitive'],
  blocks: ['validation'],
};
const validationVocabulary: Vocabulary = {
  where: 'in this validation block',
  attributes: ['condition', 'error_message'],
  blocks: [],
};

function readVariable(block: Block, scope: Scope, findings: Findings): Variable {
  const { body, range } = block;
  const [name = ''] = block.labels;
  checkLabels(block, true, findings);
  checkNames(body, variableVocabulary, findings);
  if (block.labels.length === 1 && !/^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(name)) {
    findings.error(
      range,
      'This is not a valid name for a variable.',
      'Start with a letter, and use letters, digits, _ and -.',
    );
  }
  const description = attributeNamed(body, 'description');
  if (description) readText(description.expression, scope);
  const validations = body.blocks.flatMap((each) =>
    each.type === 'validation' ? readValidation(each, scope, findings) : [],
  );

  const mark = attributeNamed(body, 'sensitive')?.expression;
  const isSensitive = mark && at(mark.range, () => asBool(evaluate(mark, scope)));
  const typeExpression = attributeNamed(body, 'type')?.expression;
  const type = typeExpression && parseType(typeExpression);
  const given = attributeNamed(body, 'default')?.expression;
  if (given && !type) return { ...variableLike(name, range, evaluate(given, scope)), validations, isSensitive };
  const defaultValue =
    given && type && at(given.range, () => naming(`var.${name}`, () => convert(evaluate(given, scope), type)));
  return { name, range, type, isTypeFromDefault: false, defaultValue, validations, isSensitive };
}

function readVariables(block: Block, scope: Scope, findings: Findings): Variable[] {
  checkLabels(block, false, findings);
  for (const { range } of block.body.blocks) {
    findings.error(
      range,
      'A block is not expected in a variables block.',
      'Write NAME = VALUE, or use variable "NAME" { ... }.',
    );
  }
  return block.body.attributes.map(({ name, range, expression }) =>
    variableLike(name, range, evaluate(expression, scope)),
  );
}

function variableLike(name: string, range: Range, defaultValue: Value): Variable {
  return { name, range, type: typeOf(defaultValue), isTypeFromDefault: true, defaultValue, validations: [] };
}

function readValidation(block: Block, scope: Scope, findings: Findings): Validation[] {
  checkLabels(block, false, findings);
  checkNames(block.body, validationVocabulary, findings);
  const condition = attributeNamed(block.body, 'condition');
  const message = attributeNamed(block.body, 'error_message');
  if (condition && message) return [{ condition: condition.expression, message: readText(message.expression, scope) }];
  findings.error(block.range, 'A validation block needs "condition" and "error_message".');
  return [];
}

function readText(expression: Expression, scope: Scope): string {
  return at(expression.range, () => asString(evaluate(expression, scope)));
}
