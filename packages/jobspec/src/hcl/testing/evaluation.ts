import { RoostError } from '@roost/shared/errors';
import { expandBlocks } from '../blocks.ts';
import { evaluate } from '../evaluate.ts';
import { parseHcl, parseHclExpression } from '../parser.ts';
import { Budget, type HclFunction, type Scope } from '../scope.ts';
import type { Body } from '../syntax.ts';
import { convert, parseType } from '../types.ts';
import { asNumber, asString, isMapping, isSequence, numberValue, stringValue, type Value } from '../value.ts';

const functions = new Map<string, HclFunction>([
  ['upper', { parameters: ['text'], call: ([text]) => stringValue(asString(text).toUpperCase()) }],
  [
    'max',
    { parameters: ['number'], variadic: 'numbers', call: (args) => numberValue(Math.max(...args.map(asNumber))) },
  ],
  ['first', { parameters: [], variadic: 'choices', callLazily: ([choice]) => choice() }],
]);

export function emptyScope(): Scope {
  return { variables: new Map(), functions, budget: new Budget() };
}

/** Has the variables with which the answers in the fixtures were recorded, and keeps unknown names as Nomad does. */
export function sampleScope(): Scope {
  const variables = new Map([
    [
      'var',
      typed(
        'object({ l = list(string), s = set(string), m = map(number) })',
        '{ l = ["b", "a"], s = ["b", "a", "b"], m = { b = 1, a = "2" } }',
      ),
    ],
    ['local', run('{ o = [{ a = { b = [1, 2] } }, { a = { b = [3, 4] } }] }', emptyScope())],
  ]);
  return { ...emptyScope(), variables, undefinedVariable: (text) => stringValue(`\${${text}}`) };
}

export function run(text: string, scope = sampleScope()) {
  return evaluate(parseHclExpression(text, 'test.hcl'), scope);
}

export function typed(type: string, value: string) {
  return convert(run(value, emptyScope()), parseType(parseHclExpression(type, 'test.hcl')));
}

export function plain(value: Value): unknown {
  if (isSequence(value)) return value.items.map(plain);
  if (isMapping(value)) return Object.fromEntries([...value.entries].map(([key, item]) => [key, plain(item)]));
  return value.kind === 'null' ? null : value.value;
}

export function failureOf(action: () => unknown): RoostError {
  try {
    action();
  } catch (error) {
    if (error instanceof RoostError) return error;
    throw error;
  }
  throw new Error('Expected a RoostError, but nothing was thrown');
}

/** A file as plain data. Blocks are listed under their type and labels. */
export function outline(text: string) {
  return outlineBody(parseHcl(text, 'test.hcl'), sampleScope());
}

function outlineBody(body: Body, scope: Scope): Record<string, unknown> {
  const blocks = new Map<string, unknown[]>();
  for (const { block, scope: inner } of expandBlocks(body, scope)) {
    const heading = [block.type, ...block.labels].join(' ');
    if (!blocks.has(heading)) blocks.set(heading, []);
    blocks.get(heading).push(outlineBody(block.body, inner));
  }
  const attributes = body.attributes.map(({ name, expression }) => [name, plain(evaluate(expression, scope))]);
  return Object.fromEntries([...attributes, ...blocks]);
}
