import { randomUUID } from 'node:crypto';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { maxBatchSize } from './batches.ts';
import { Cluster } from './cluster.ts';
import { registerNode } from './commands/nodes.ts';
import { MemoryStore } from './testing/memory-store.ts';
import { nodeFacts } from './testing/samples.ts';

/** A cluster on which the joining of node "slow" has just taken 20 ms. */
async function busyCluster() {
  const clock = new FakeClock();
  const [elapsedMs, store] = [clock.monotonicMs, new MemoryStore()];
  const cluster = await Cluster.open({ store, clock, log: createLogger('test', 'silent'), newId: randomUUID });
  const join = (name: string, then = () => {}) =>
    cluster.batches.execute((transaction) => {
      registerNode(transaction, name, '', nodeFacts(name));
      then();
    });
  await join('slow', () => {
    clock.monotonicMs = () => elapsedMs() + 20;
  });
  const indexes = () =>
    Object.fromEntries([...cluster.state.table('nodes')].map(([id, node]) => [id, node.createIndex]));
  return { cluster, clock, store, join, indexes };
}

test('commands share a transaction while the server is busy, and have one each once it has rested', async () => {
  const { clock, join, indexes } = await busyCluster();
  const joined = Promise.all([join('a'), join('b')]);
  expect(indexes()).toEqual({ slow: 1 });
  await clock.advance(100);
  await joined;
  await Promise.all([join('c'), join('d')]);
  expect(indexes()).toEqual({ slow: 1, a: 2, b: 2, c: 3, d: 4 });
});

test('a command that throws is taken back alone', async () => {
  const { clock, join, indexes } = await busyCluster();
  const refuse = () => expect.unreachable('refused');
  const outcomes = Promise.allSettled([join('a'), join('b', refuse), join('c')]);
  await clock.advance(100);
  expect((await outcomes).map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
  expect(Object.keys(indexes())).toEqual(['slow', 'a', 'c']);
});

test('a full batch does not wait', async () => {
  const { join, indexes } = await busyCluster();
  await Promise.all(Array.from({ length: maxBatchSize }, (_, at) => join(`node-${at}`)));
  expect(new Set(Object.values(indexes()))).toEqual(new Set([1, 2]));
});

test('what waits is stored before the server stops', async () => {
  const { cluster, store, join } = await busyCluster();
  await Promise.all([join('a'), cluster.close()]);
  expect((await store.load()).entries.map(({ key }) => key)).toContain('a');
});
