import { expect, test } from 'vitest';
import { failureOf, plain, typed } from './testing/evaluation.ts';

test.each([
  ['object({ a = string })', '{ a = 1, b = 2 }', { a: '1' }],
  ['tuple([string, bool])', '[1, "1"]', ['1', true]],
  ['set(number)', '[10, 9, "9", -1]', [-1, 9, 10]],
  ['set(bool)', '[true, false]', [false, true]],
  ['set(string)', '["b", null, "B", 1]', ['1', 'B', 'b', null]],
  ['set(list(string))', '[["b"], ["a", "c"], ["a"], []]', [['a', 'c'], ['a'], ['b'], []]],
  ['set(object({ a = number }))', '[{ a = 10 }, { a = 9 }, { a = 1 }]', [{ a: 10 }, { a: 1 }, { a: 9 }]],
])('%s converts %s as Nomad does', (type, value, expected) => {
  expect(plain(typed(type, value))).toEqual(expected);
});

test.each([
  ['any', '[1, "a"]', [1, 'a']],
  ['list(any)', '[1, "a"]', ['1', 'a']],
  ['set(any)', '[1, "1"]', ['1']],
  ['map(list(any))', '{ a = [1], b = ["x"] }', { a: ['1'], b: ['x'] }],
])('%s finds the type of %s', (type, value, expected) => {
  expect(plain(typed(type, value))).toEqual(expected);
});

test.each([
  ['list(object({ port = number }))', '[{ port = 1 }, { port = "x" }]', 'At [1]["port"]: Expected a number'],
  ['object({ a = string })', '{}', 'The attribute "a" is missing'],
  ['tuple([string])', '[1, 2]', 'length 1'],
  ['map(any)', '{ a = 1, b = true }', 'the same type'],
  ['strnig', '1', 'Did you mean "string"?'],
  ['"string"', '1', 'without quotes'],
  ['list', '[]', 'list(string)'],
  ['object({ a = optional(string) })', '{}', 'This is not a type'],
])('%s refuses %s', (type, value, words) => {
  const { message, hint } = failureOf(() => typed(type, value));
  expect(`${message} ${hint}`).toContain(words);
});
