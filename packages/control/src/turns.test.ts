import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Turns } from './turns.ts';

test.each([
  ['oldest', 'abcde'],
  ['newest', 'abedc'],
] as const)('only so many go on in each turn of the event loop, the %s first', async (first, order) => {
  const turns = new Turns(2, first);
  let gone = '';
  for (const name of 'abcde')
    void turns.take().then(() => {
      gone += name;
    });
  await Promise.resolve();
  expect(gone).toBe('ab');
  await nextTurn();
  expect(gone).toBe(order.slice(0, 4));
  await nextTurn();
  expect(gone).toBe(order);
});
