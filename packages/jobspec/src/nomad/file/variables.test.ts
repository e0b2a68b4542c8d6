import { expect, test } from 'vitest';
import { errorsOf, failureOf, noticesOf, read } from './testing/reading.ts';

const jobWith = (declarations: string, value = 'var.a') =>
  `${declarations}\njob "j" {\nmeta { out = jsonencode(${value}) }\n}`;
const resultOf = (text: string, options = {}) => JSON.parse((read(text, options).job.Meta as any).out);
const files = (...texts: string[]) => texts.map((text, index) => ({ file: `${index}.vars`, text }));

test('-var beats the last file, which beats earlier files, the environment and the default', () => {
  const text = jobWith('variable "a" { default = "default" }');
  const env = { NOMAD_VAR_a: 'env', NOMAD_VAR_undeclared: 'x' };
  const variableFiles = files('a = "hcl"', '{"//": "a comment", "a": "${json}"}');
  expect(resultOf(text)).toBe('default');
  expect(resultOf(text, { env })).toBe('env');
  expect(resultOf(text, { env, variableFiles: variableFiles.slice(0, 1) })).toBe('hcl');
  expect(resultOf(text, { env, variableFiles })).toBe('${json}');
  expect(resultOf(text, { env, variableFiles, variableFlags: { a: 'flag' } })).toBe('flag');
});

test.each([
  ['', '[1]', '[1]'],
  ['type = string', '"${x}"', '"${x}"'],
  ['default = 1', '2', 2],
  ['type = bool', 'true', true],
  ['type = list(string)', '[1, "b"]', ['1', 'b']],
  ['type = map(number)', '{"x": "1"}', { x: 1 }],
])('with %j, -var a=%s is read by its type', (body, a, expected) => {
  expect(resultOf(jobWith(`variable "a" {\n${body}\n}`), { variableFlags: { a } })).toEqual(expected);
});

test('the source keeps what is needed to read the job again', () => {
  const text = jobWith('variables {\na = ""\nb = ""\nc = ""\n}');
  const env = { NOMAD_VAR_a: '1', NOMAD_VAR_b: 'overridden', HOME: '/root' };
  const { source } = read(text, { env, variableFiles: files('b = "2"'), variableFlags: { c: '3' } });
  expect(source).toEqual({ format: 'hcl2', text, variableFlags: { a: '1', c: '3' }, variables: 'b = "2"' });
});

test('a value for an undeclared variable is an error, or without strictness a notice', () => {
  const text = jobWith('variables { image = "x" }', 'var.image');
  const inputs = { variableFlags: { imag: 'y' }, variableFiles: files('\nother = 1') };
  expect(errorsOf(text, inputs)).toEqual([
    'The job declares no variable "imag", which -var sets. Did you mean "image"?',
    expect.stringContaining('2:1 The job declares no variable "other", which this file sets.'),
  ]);
  expect(noticesOf(text, { ...inputs, isStrict: false })).toHaveLength(2);
});

test('validation judges the final value and names its source', () => {
  const text = jobWith(
    'variable "a" {\ndefault = 0\nvalidation {\ncondition = var.a > 0\nerror_message = "Too few."\n}\n}',
  );
  expect(resultOf(text, { variableFlags: { a: '1' } })).toBe(1);
  expect(errorsOf(text, { env: { NOMAD_VAR_a: '-1' } })).toEqual([
    '4:13 Wrong value for var.a from NOMAD_VAR_a: Too few.',
  ]);
});

test.each(['number', 'list(string)'])('a wrong -var for a %s is not echoed', (type) => {
  const error = failureOf(jobWith(`variable "a" { type = ${type} }`), { variableFlags: { a: 'hunter2' } });
  expect(error.message).toContain('Wrong value for var.a from -var a');
  expect(JSON.stringify([error.message, error.hint, error.place])).not.toContain('hunter2');
});

test("a default's type binds later values, and what that drops is named", () => {
  const inputs = { variableFlags: { a: '{x = 2, y = 3}' } };
  expect(noticesOf(jobWith('variables { a = {x = 1} }'), inputs)).toEqual([expect.stringContaining('has no "y"')]);
  expect(failureOf(jobWith('variables { a = [1] }'), { variableFlags: { a: '[1, 2]' } }).hint).toContain(
    'Give it a type',
  );
});

test.each([
  ['variable "a" {}', '1:1 The variable "a" has no value. Pass -var a=VALUE'],
  ['variable "constructor" {}', 'The variable "constructor" has no value.'],
  ['variables { a = 1 }\nvariable "a" {}', '2:1 The variable "a" is declared twice.'],
  ['variable "a b" {}', 'This is not a valid name for a variable.'],
  ['variable "a" { defualt = 1 }', 'Did you mean "default"?'],
  ['variable "a" {\ntype = number\ndefault = "x"\n}', '3:11 Wrong value for var.a: expected a number'],
  ['variable "a" { default = upper("x") }', 'cannot call a function'],
  ['variable "a" { default = "${attr.x}" }', 'cannot refer to a name'],
  ['variable "a" {\nvalidation {}\n}', '2:1 A validation block needs'],
  ['variables { aa = 1 }', 'Did you mean "aa"?'],
  ['locals {\nimage = 1\nb = local.imag\nc = local.b\n}', 'Did you mean "image"?'],
  [
    'locals {\na = local.b\nb = "${local["c"]}"\nc = local.b\n}',
    '3:1 A local depends on itself: local.b -> local.c -> local.b.',
  ],
])('%j is refused', (declarations, message) => {
  expect(errorsOf(jobWith(declarations))).toEqual([expect.stringContaining(message)]);
});

test('a variable file with a block in it is refused', () => {
  const error = failureOf(jobWith('variables { a = 1 }'), { variableFiles: files('variable "a" {}') });
  expect(error).toMatchObject({ message: 'A variable file holds only values, not blocks.', place: { file: '0.vars' } });
});

test('locals may come in any order, however long the chain', () => {
  const chain = Array.from({ length: 10_000 }, (_, index) => `n${index} = local.n${index + 1} + 1`).join('\n');
  expect(resultOf(jobWith(`locals {\n${chain}\nn10000 = 0\n}`, 'local.n0'))).toBe(10_000);
  expect(resultOf(jobWith('locals {\na = local[lower("B")]\nb = 2\n}', 'local.a'))).toBe(2);
});
