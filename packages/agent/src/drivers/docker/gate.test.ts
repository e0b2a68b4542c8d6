import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { never } from '../testing/tasks.ts';
import { Gate } from './gate.ts';

test('a slow host is not handed all of its starts at once, and stuck ones hold up nothing for ever', async () => {
  const clock = new FakeClock();
  const gate = new Gate(clock);
  const begun: (() => void)[] = [];
  const ask = (count: number) =>
    Array.from({ length: count }, () => gate.pass(() => new Promise<void>((finish) => begun.push(finish)), never));
  const begunAfter = (ms: number) => clock.advance(ms).then(() => begun.length);
  const first = ask(12);
  expect([await begunAfter(19_000), await begunAfter(1000), await begunAfter(39_000)]).toEqual([4, 8, 8]);
  expect(await begunAfter(61_000)).toBe(12);

  for (const finish of begun.splice(0)) finish();
  await Promise.all(first);
  ask(12);
  expect([await begunAfter(19_000), await begunAfter(1000)]).toEqual([4, 8]);
});
