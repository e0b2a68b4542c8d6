import { expect, test } from 'vitest';
import { trendsOf } from '../scripts/bench/soak/verdict.ts';

test.each<[string, (sample: number) => number, boolean]>([
  ['a descriptor lost every few samples', (sample) => 30 + Math.floor(sample / 6), false],
  ['a reading that could not be taken', () => Number.NaN, false],
  ['a history that fills early', (sample) => Math.min(sample * 10, 500), true],
  ['a journal that fills and empties', (sample) => 100 + (sample % 20) * 50, true],
])('the soak judges %s', (_, valueAt, isFlat) => {
  const samples = Array.from({ length: 180 }, (_, at) => [{ name: 'gauge', value: valueAt(at), slack: 5 }]);
  expect(trendsOf(samples)).toMatchObject([{ isFlat }]);
});
