import { expect, test } from 'vitest';
import { findCycles } from './cycles.ts';

test.each([
  ['a diamond', { a: 'bc', b: 'd', c: 'd' }, []],
  ['a name that leads to itself', { a: 'a' }, ['aa']],
  ['a cycle behind the start', { a: 'b', b: 'c', c: 'b' }, ['bcb']],
  ['two cycles through one name', { a: 'bc', b: 'a', c: 'a' }, ['aba', 'aca']],
])('each cycle is found once in %s', (_, edges, expected) => {
  const cycles = findCycles(Object.keys(edges), (name) => [...(edges[name] ?? '')]);
  expect(cycles.map((cycle) => cycle.join(''))).toEqual(expected);
});
