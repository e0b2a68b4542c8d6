import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { recordIdentity } from '../security/identity.ts';
import { MemoryStore } from '../testing/memory-store.ts';
import { ServerClock } from '../time/server-clock.ts';
import { lastChangesMs, Seat } from './seat.ts';
import { planOf } from './settings.ts';

async function leadingSeat() {
  const clock = new FakeClock();
  const plan = planOf({ dataDir: 'unused', bind: '127.0.0.1' }, undefined);
  const seat = new Seat(plan, new ServerClock(clock), createLogger('test', 'silent'));
  const cluster = await seat.openCluster(new MemoryStore());
  await cluster.execute((transaction) => recordIdentity(transaction, { admin: 'a', agent: 'b', server: 'c' }));
  seat.lead(cluster);
  return { clock, seat, write: () => cluster.execute(() => 'done') };
}

test('a leader takes no requests while nothing vouches for its lead', async () => {
  const { clock, seat } = await leadingSeat();
  seat.vouchUntil(clock.monotonicMs() + 2000);
  await clock.advance(2001);
  expect(seat.leader.kind).toBe('nobody');
  seat.vouchUntil(clock.monotonicMs() + 2000);
  expect(seat.leader.kind).toBe('self');
});

test('a leader that resigns finishes a change that is still arriving, but does not wait for ever', async () => {
  const { clock, seat, write } = await leadingSeat();
  const slow = seat.seeThrough(new Promise<void>((arrive) => clock.after(lastChangesMs - 1, arrive)).then(write));
  void seat.seeThrough(new Promise(() => {}));
  const resigned = seat.resign();
  expect(seat.leader.kind).toBe('nobody');
  await clock.advance(lastChangesMs - 1);
  expect(await slow).toBe('done');
  await clock.advance(1);
  await resigned;
  await expect(write()).rejects.toThrow('shutting down');
});
