import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Turns } from './turns.ts';

test('only so many go on in each turn of the event loop, in their order', async () => {
  const turns = new Turns(2);
  let gone = '';
  for (const name of 'abcde')
    void turns.take().then(() => {
      gone += name;
    });
  await Promise.resolve();
  expect(gone).toBe('ab');
  await nextTurn();
  expect(gone).toBe('abcd');
  await nextTurn();
  expect(gone).toBe('abcde');
});
