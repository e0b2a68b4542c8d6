import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createLogger } from '@roost/shared/log';
import { type Answer, maxOpenLookups } from '@roost/shared/lookup';
import { parseAgentFrame } from '@roost/shared/protocol';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { lazyWriteMs, promptWriteMs } from './answer-cache.ts';
import { cacheAfterMs, forgetAfterMs, OpenLookups } from './open-lookups.ts';

const nodes = { kind: 'nodes' } as const;
const answerOf = (name: string): Answer => ({
  kind: 'nodes',
  nodes: [{ id: name, name, address: '192.0.2.1', datacenter: 'dc1', meta: {} }],
});

async function start(folder = scratchFolder()) {
  const clock = new FakeClock();
  const lookups = await OpenLookups.open(folder, clock, createLogger('test', 'silent'));
  onTestFinished(() => lookups.close());
  const sent: any[] = [];
  const connect = () => lookups.connect((frame) => sent.push(parseAgentFrame(JSON.stringify(frame))));
  const answer = (name: string) => lookups.receive([{ id: sent.at(-1).lookups[0].id, answer: answerOf(name) }]);
  return { folder, file: path.join(folder, 'lookups.json'), clock, lookups, sent, connect, answer };
}

async function restartedWithCache() {
  const { folder, lookups, connect, answer } = await start();
  lookups.watch(nodes, () => {});
  connect();
  answer('cached');
  await lookups.close();
  return start(folder);
}

test('an agent with no lookups sends and writes nothing', async () => {
  const { folder, clock, lookups, sent, connect } = await start();
  connect();
  await clock.advance(3_600_000);
  await lookups.close();
  expect([sent, readdirSync(folder)]).toEqual([[], []]);
});

test('watchers share one lookup, hear only of differences, and it is asked again on a new connection', async () => {
  const { clock, lookups, sent, connect, answer } = await start();
  connect();
  const heard = vi.fn();
  const [first, second] = [lookups.watch(nodes, heard), lookups.watch(nodes, heard)];
  await clock.advance(0);
  answer('a');
  first.stop();
  lookups.disconnect();
  connect();
  answer('a');
  expect(heard).toHaveBeenCalledTimes(2);
  answer('b');
  expect([heard.mock.calls.length, second.answer]).toEqual([3, answerOf('b')]);
  second.stop();
  await clock.advance(0);
  expect(sent.map((frame) => frame.lookups.length)).toEqual([1, 1, 0]);
});

test('after a restart the cache answers only if the server does not', async () => {
  const offline = await restartedWithCache();
  const heard = vi.fn();
  const watch = offline.lookups.watch(nodes, heard);
  expect(watch.answer).toBeUndefined();
  await offline.clock.advance(cacheAfterMs);
  expect([heard.mock.calls.length, watch.answer]).toEqual([1, answerOf('cached')]);

  const online = await restartedWithCache();
  const seen: unknown[] = [];
  const fresh = online.lookups.watch(nodes, () => seen.push(fresh.answer));
  online.connect();
  online.answer('fresh');
  await online.clock.advance(cacheAfterMs);
  expect(seen).toEqual([answerOf('fresh')]);
});

test('the cache is private, takes a first answer soon and later churn once a minute', async () => {
  const { file, clock, lookups, connect, answer } = await start();
  lookups.watch(nodes, () => {});
  connect();
  answer('first');
  await clock.advance(promptWriteMs);
  await expect.poll(() => readFileSync(file, 'utf8')).toContain('first');
  expect(statSync(file).mode & 0o777).toBe(0o600);
  for (let round = 0; round < 59; round++) {
    answer(`churn-${round}`);
    await clock.advance(lazyWriteMs / 60);
  }
  expect(readFileSync(file, 'utf8')).toContain('first');
  await clock.advance(lazyWriteMs / 60);
  await expect.poll(() => readFileSync(file, 'utf8')).toContain('churn-58');
});

test('what nobody watches is kept while offline, and forgotten once connected', async () => {
  const { file, clock, lookups, connect } = await restartedWithCache();
  await clock.advance(10 * forgetAfterMs);
  const watch = lookups.watch(nodes, () => {});
  expect(watch.answer).toEqual(answerOf('cached'));
  watch.stop();
  connect();
  await clock.advance(forgetAfterMs + promptWriteMs);
  await expect.poll(() => readFileSync(file, 'utf8')).not.toContain('cached');
});

test.each(['{"format":1,"cont', '{"format":99,"content":{}}'])('the cache %s stops no agent', async (text) => {
  const folder = scratchFolder();
  writeFileSync(path.join(folder, 'lookups.json'), text);
  const { clock, lookups } = await start(folder);
  await clock.advance(cacheAfterMs);
  expect(lookups.watch(nodes, () => {}).answer).toBeUndefined();
});

test('a lookup past the limits is refused, and the others are still asked', async () => {
  const { lookups, sent, connect } = await start();
  const watch = (name: string) => lookups.watch({ kind: 'instances', name }, () => {}).answer?.kind;
  expect(watch('x'.repeat(2 ** 20))).toBe('refused');
  for (let at = 0; at < maxOpenLookups; at++) watch(`s${at}`);
  expect(watch('one-more')).toBe('refused');
  connect();
  expect(sent[0].lookups).toHaveLength(maxOpenLookups);
});
