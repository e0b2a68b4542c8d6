import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { Heartbeats } from './heartbeats.ts';

test("the server's own stall does not count as a node's silence", async () => {
  const clock = new FakeClock();
  let stalledMs = 0;
  const stalling = {
    nowMs: clock.nowMs,
    monotonicMs: () => clock.monotonicMs() + stalledMs,
    after: clock.after.bind(clock),
  };
  const silent: (readonly string[])[] = [];
  const heartbeats = new Heartbeats(stalling, 30_000, (nodeIds) => silent.push(nodeIds));
  heartbeats.hear('before');
  await clock.advance(10_000);
  stalledMs = 300_000;
  heartbeats.hear('after');
  await clock.advance(19_000);
  expect(silent).toEqual([]);
  await clock.advance(1000);
  expect(silent).toEqual([['before']]);
  await clock.advance(11_000);
  expect(silent).toEqual([['before'], ['after']]);
});

test('after a start, the wait for the nodes lasts for as long as they keep coming back', async () => {
  const clock = new FakeClock();
  const silent: (readonly string[])[] = [];
  const heartbeats = new Heartbeats(clock, 30_000, (nodeIds) => silent.push(nodeIds));
  heartbeats.startOver(['a', 'b', 'dead']);
  await clock.advance(55_000);
  heartbeats.hear('a');
  await clock.advance(9000);
  heartbeats.hear('b');
  await clock.advance(9000);
  heartbeats.hear('b');
  expect(silent).toEqual([]);
  await clock.advance(1000);
  expect(silent).toEqual([['dead']]);
});
