import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { systemClock } from '@roost/shared/clock';
import { parseJoinToken } from '@roost/shared/join-token';
import { createLogger } from '@roost/shared/log';
import { type DesiredSet, streamWindowBytes } from '@roost/shared/protocol';
import { parseServerAddress } from '@roost/shared/server-address';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, onTestFinished, test } from 'vitest';
import { openIdentity } from '../state/identity.ts';
import { piNode } from '../testing/assignments.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { certificates, joinSecret, scriptedServer } from '../testing/scripted-server.ts';
import { Link } from './link.ts';

type Server = Awaited<ReturnType<typeof scriptedServer>>;

async function linkTo(server: Server, tokenText = server.token, clock = new FakeClock()) {
  const token = parseJoinToken(tokenText);
  const identity = await openIdentity(scratchFolder());
  const runner = {
    sets: [] as DesiredSet[],
    isConnected: false,
    hasClosedLogs: false,
    apply: async (set: DesiredSet) => void runner.sets.push(set),
    setConnected(isConnected: boolean) {
      runner.isConnected = isConnected;
    },
    async *logs() {
      try {
        for (;;) yield Buffer.alloc(100_000);
      } finally {
        runner.hasClosedLogs = true;
      }
    },
  };
  const servers = [parseServerAddress(server.address, token.caFingerprint !== '')];
  const log = createLogger('test', 'silent');
  const router = { apply: async () => {} };
  const hostOrders = { follow: async () => {} };
  const link = new Link({ servers, token, identity, runner, router, hostOrders, clock, log, facts: () => piNode });
  onTestFinished(() => link.close());
  link.open();
  /** Lets time pass until the agent's backoff has brought about what is asked. */
  const until = (isMet: () => boolean) => expect.poll(() => clock.advance(200).then(isMet)).toBe(true);
  return { link, clock, runner, identity, until };
}

/** A broken frame is answered in order, so its answer shows that everything before it has been dealt with. */
async function roundTrip(server: Server) {
  const errors = server.received('error').length;
  server.sendRaw('{');
  await expect.poll(() => server.received('error').length).toBeGreaterThan(errors);
}

test('an agent joins with the secret, returns with its credential, and falls back when that is forgotten', async () => {
  const server = await scriptedServer(certificates());
  const { link, identity, until } = await linkTo(server);
  await link.connected;
  const { credential } = identity.current();
  server.hangUp();
  await until(() => server.received('hello').length === 2);
  server.accepted.delete(credential);
  server.hangUp();
  await until(() => server.received('hello').length === 3);
  expect(server.bearers).toEqual([joinSecret, credential, credential, joinSecret]);
  expect(server.received('hello')[1]?.clusterId).toBe(server.clusterId);
});

test('a server with another CA gets no secret', async () => {
  const [ours, other] = [await scriptedServer(certificates()), await scriptedServer(certificates())];
  const { link } = await linkTo(other, ours.token);
  await expect(link.failed).rejects.toThrow('does not have the CA that the join token names');
  expect(other.bearers).toEqual([]);
});

test('a server that shows the right CA without being signed by it gets no secret', async () => {
  const server = await scriptedServer({ ...certificates(), ca: certificates().ca });
  const { link } = await linkTo(server);
  await expect(link.failed).rejects.toMatchObject({ code: 'forbidden' });
  expect(server.bearers).toEqual([]);
});

test("a refused first join gives the server's reason", async () => {
  const server = await scriptedServer();
  server.accepted.clear();
  const { link } = await linkTo(server);
  await expect(link.failed).rejects.toThrow('refused this agent: The token is old.');
});

test('an agent that has joined keeps trying when it is refused', async () => {
  const server = await scriptedServer();
  const { link, runner, until } = await linkTo(server);
  await link.connected;
  server.accepted.clear();
  server.hangUp();
  await until(() => server.bearers.length > 5);
  expect(runner.isConnected).toBe(false);
  server.accepted.add(joinSecret);
  await until(() => runner.isConnected);
});

test('a socket that stays open but answers no ping is replaced', async () => {
  const server = await scriptedServer();
  const { link, clock, runner, until } = await linkTo(server);
  await link.connected;
  for (const answersPings of [true, true, false]) {
    server.answersPings = answersPings;
    await clock.advance(10_000);
    await roundTrip(server);
    await roundTrip(server);
  }
  expect([server.pings, runner.isConnected]).toEqual([3, true]);
  await clock.advance(10_000);
  await until(() => server.received('hello').length === 2);
});

test.each([
  ['hello', 450],
  ['ping', 250],
  ['ping', 1300],
])('the answer to a %s still counts when the agent then stalls for %i ms', async (answered, stallMs) => {
  const server = await scriptedServer();
  server.afterAnswer = (to) => {
    if (to !== answered) return;
    server.afterAnswer = () => {};
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, stallMs);
  };
  // Real timers at 50 times the speed: a welcome has 400 ms, and a pong 200.
  const clock = { ...systemClock, after: (delayMs, callback) => systemClock.after(delayMs / 50, callback) };
  await linkTo(server, server.token, clock);
  await expect.poll(() => server.pings).toBeGreaterThan(1);
  expect(server.received('hello')).toHaveLength(1);
});

test('broken frames and foreign sets are answered with an error and change nothing', async () => {
  const server = await scriptedServer();
  const { link, runner } = await linkTo(server);
  await link.connected;
  server.sendRaw('not json');
  server.sendRaw(Buffer.from('{}'));
  server.desire([], { stopping: ['../etc'] });
  server.desire([], { stamp: { clusterId: randomUUID(), generation: 9, index: 9 } });
  server.desire([]);
  await expect
    .poll(() =>
      server
        .received('error')
        .map(({ code }) => code)
        .join(),
    )
    .toBe('invalid,invalid,invalid,forbidden');
  await expect.poll(() => runner.sets).toMatchObject([{ stamp: { clusterId: server.clusterId }, stopping: [] }]);
});

test("another cluster's welcome is refused", async () => {
  const server = await scriptedServer();
  const { link, runner, identity, until } = await linkTo(server);
  await link.connected;
  const joined = server.clusterId;
  server.clusterId = randomUUID();
  server.hangUp();
  await until(() => server.received('error').length > 0);
  expect([runner.isConnected, identity.current().membership?.clusterId]).toEqual([false, joined]);
});

test('only changed reports are sent, and all of them after a welcome', async () => {
  const server = await scriptedServer();
  const { link, until } = await linkTo(server);
  await link.connected;
  await roundTrip(server);
  const basics = { phase: 'running', digests: {}, isPassing: false, tasks: [], checks: [] } as const;
  const [a, b] = [randomUUID(), randomUUID()].map((id) => ({ id, ...basics }));
  link.report([a, b]);
  link.report([a, { ...b, phase: 'prepared' }]);
  link.report([a, { ...b, isPassing: true }]);
  link.sendFacts();
  await until(() => server.report(b)?.isPassing === true);
  server.hangUp();
  await until(() => server.received('reports').length === 3);
  const ids = server.received('reports').map(({ reports }) => reports.map(({ id }) => id));
  expect(ids).toEqual([[a.id, b.id], [b.id], [a.id, b.id]]);
  expect(server.received('facts')).toEqual([]);
});

test('a stream sends one window, as much again as is acknowledged, and closes when cancelled', async () => {
  const server = await scriptedServer();
  const { link, runner } = await linkTo(server);
  await link.connected;
  const bytes = () => server.received('stream-data').reduce((sum, { base64 }) => sum + atob(base64).length, 0);
  const what = { kind: 'logs', allocationId: randomUUID(), task: 'main', source: 'stdout' } as const;
  server.send({ type: 'stream-open', streamId: 1, request: { ...what, follow: true, origin: 'end', offsetBytes: 0 } });
  await expect.poll(bytes).toBe(streamWindowBytes);
  server.send({ type: 'stream-ack', streamId: 1, bytes: 1000 });
  await expect.poll(bytes).toBe(streamWindowBytes + 1000);
  server.send({ type: 'stream-cancel', streamId: 1 });
  await expect.poll(() => runner.hasClosedLogs).toBe(true);
});

test('an agent stores the servers that it is told of, and gets past a hung one to another', async () => {
  const tls = certificates();
  const [first, second] = [await scriptedServer(tls), await scriptedServer(tls)];
  const hung = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  await once(hung, 'listening');
  onTestFinished(() => void hung.close());
  const { link, identity, runner, clock } = await linkTo(first);
  await link.connected;
  second.clusterId = first.clusterId;
  second.accepted.add(identity.current().credential);
  const urls = [`127.0.0.1:${(hung.address() as AddressInfo).port}`, second.address].map((each) => `https://${each}`);
  first.send({ type: 'servers', urls, pongDeadlineMs: 2000 });
  await expect.poll(() => identity.current().membership?.learnedServers).toEqual(urls);

  first.answersPings = false;
  first.accepted.clear();
  await clock.advance(10_000);
  await clock.advance(2000);
  await expect.poll(() => runner.isConnected).toBe(false);
  await expect.poll(() => clock.advance(100).then(() => runner.isConnected)).toBe(true);
  expect(second.received('hello')).toMatchObject([{ learnsServers: true }]);
  expect(identity.current().membership?.learnedServers).toEqual(urls);
});
