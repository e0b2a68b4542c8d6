import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSameData } from './same-data.ts';

const stored = (data) => JSON.parse(JSON.stringify(data));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(undefined, null, 0, 1, Infinity, '', 'a', false),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('a', 'b', 'constructor'), tie('value'), { maxKeys: 2 }),
  ),
}));

test('data is the same as itself after it has been stored', () => {
  fc.assert(
    fc.property(value, (data) => isSameData({ data }, stored({ data }))),
    { seed: 1, numRuns: 500 },
  );
});

test('two pieces of data are the same exactly when they are stored alike', () => {
  const agrees = (a, b) => isSameData({ a }, { a: b }) === isDeepStrictEqual(stored({ a }), stored({ a: b }));
  fc.assert(fc.property(value, value, agrees), { seed: 1, numRuns: 3000 });
  expect(isSameData({ a: 1, b: 2 }, { b: 2, a: 1 })).toBe(true);
});
