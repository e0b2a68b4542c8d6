import { randomUUID } from 'node:crypto';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { Cluster } from './cluster.ts';
import { submitJob } from './commands/jobs.ts';
import { registerNode } from './commands/nodes.ts';
import { recordReports } from './commands/reports.ts';
import { MemoryStore } from './testing/memory-store.ts';
import { nodeFacts, systemJob } from './testing/samples.ts';

async function open(store = new MemoryStore(), clock = new FakeClock()) {
  const cluster = await Cluster.open({ store, clock, log: createLogger('test', 'silent'), newId: randomUUID });
  const join = (name) => cluster.execute((transaction) => registerNode(transaction, name, '', nodeFacts(name)));
  const run = (job) => cluster.execute((transaction) => submitJob(transaction, { job }));
  return { cluster, store, clock, join, run };
}

test('a command that throws midway changes nothing', async () => {
  const { cluster, store, join } = await open();
  await join('a');
  const attempt = cluster.execute((transaction) => {
    submitJob(transaction, { job: systemJob('dns') });
    throw new Error('changed my mind');
  });
  await expect(attempt).rejects.toThrow('changed my mind');
  expect([cluster.state.table('jobs').size, [...cluster.state.allocationsOn('a')], store.writes]).toEqual([0, [], 1]);
});

test('a write that the store refuses is neither acknowledged nor seen, and the server carries on', async () => {
  const { cluster, store, clock, join, run } = await open();
  await join('a');
  store.nextFailure = { kind: 'refused', reason: 'the disk is full' };
  const outcomes = await Promise.allSettled([
    run(systemJob('dns')),
    cluster.read(({ state }) => state.table('jobs').size),
  ]);
  expect(outcomes.map(({ reason }) => reason.message)).toEqual(
    Array(2).fill('The server could not store its state: the disk is full.'),
  );
  await clock.advance(0);
  expect(await cluster.read(({ state }) => state.table('jobs').size)).toBe(0);
  expect(await run(systemJob('dns'))).toMatchObject({ version: 0, index: 2 });
});

test("repeated facts and reports, and reports about another node's work, write nothing", async () => {
  const { cluster, store, join, run } = await open();
  await Promise.all([join('a'), join('b'), run(systemJob('dns'))]);
  const [{ id }] = cluster.state.allocationsOn('a');
  const report = { id, phase: 'prepared', digests: {}, isPassing: false, tasks: [], checks: [] };
  await cluster.execute((transaction) => recordReports(transaction, 'a', [report]));
  const { writes } = store;
  await join('a');
  await cluster.execute((transaction) => recordReports(transaction, 'a', [report]));
  await cluster.execute((transaction) => recordReports(transaction, 'b', [{ ...report, phase: 'failed' }]));
  expect(store.writes).toBe(writes);
});

test('a deadline is kept by the next server', async () => {
  const first = await open();
  await first.run(systemJob('dns', { progressDeadlineMs: 60_000 }));
  await first.cluster.close();
  const { cluster, clock } = await open(first.store, first.clock);
  await clock.advance(59_000);
  expect(cluster.state.deploymentsOf('default/dns')[0].status).toBe('running');
  await clock.advance(1000);
  expect(cluster.state.deploymentsOf('default/dns')[0].status).toBe('failed');
});
