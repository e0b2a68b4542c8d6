import { randomUUID } from 'node:crypto';
import { maxAgentFrameBytes } from '@roost/shared/protocol';
import { describe, expect, test } from 'vitest';
import { submitJob } from '../commands/jobs.ts';
import { purgeNode } from '../commands/nodes.ts';
import { nodeFacts, systemJob } from '../testing/samples.ts';
import { joinSecret, testGateway } from './testing/test-gateway.ts';
import { connect, helloOf, join } from './testing/wire-agent.ts';

const error = (code: string, message: RegExp) => ({ type: 'error', code, message: expect.stringMatching(message) });
const reportOf = (id: string) => ({ id, phase: 'running', digests: {}, isPassing: true, tasks: [], checks: [] });

describe('joining', () => {
  test('an agent trades the join secret for its credential, of which only a hash is stored', async () => {
    const { url, store, join: joinNew } = await testGateway();
    const { hello, welcome, firstSet } = await joinNew('a');
    expect(welcome).toMatchObject({ protocol: 1, pingIntervalMs: 10_000 });
    expect(firstSet).toMatchObject({ stamp: { clusterId: welcome.clusterId }, assignments: [] });
    const writes = store.writes;
    await join(url, hello.credential, hello);
    await join(url, joinSecret, hello);
    expect(store.writes).toBe(writes);
    expect(JSON.stringify(await store.load())).not.toContain(hello.credential);
  });

  test('the welcome waits for the disk', async () => {
    const { url, stallDisk } = await testGateway();
    const release = stallDisk();
    const agent = await connect(url, joinSecret);
    agent.send(helloOf('a'));
    await agent.ping();
    expect(await agent.ask({ type: 'reports', reports: [] })).toEqual(error('invalid', /too early/));
    release();
    expect(await agent.next()).toMatchObject({ type: 'welcome' });
  });

  test('a wrong token or a web page is refused before the upgrade, in words', async () => {
    const { url } = await testGateway();
    await expect(connect(url, '')).rejects.toThrow(/^401 An agent must send a bearer token/);
    for (const token of ['wrong', 'admin', 'server']) {
      await expect(connect(url, token)).rejects.toThrow(/^401 The server does not know this token/);
    }
    await expect(connect(url, joinSecret, { origin: url })).rejects.toThrow(/^403 This socket is for agents/);
    await expect(connect(`${url}/other`, joinSecret)).rejects.toThrow(/^404 /);
  });

  test('a hello that claims too much is refused, and changes nothing', async () => {
    const { url, store, gateway, join } = await testGateway();
    const [a, b] = [await join('a'), await join('b')];
    const writes = store.writes;
    const cases: [string, object, object][] = [
      [joinSecret, { ...helloOf('c'), nodeId: a.id }, error('forbidden', /joined already/)],
      [joinSecret, { ...a.hello, nodeId: randomUUID() }, error('forbidden', /belongs to another node/)],
      [b.hello.credential, a.hello, error('forbidden', /belongs to another node/)],
      [b.hello.credential, helloOf('c'), error('forbidden', /belongs to another node/)],
      [a.hello.credential, { ...a.hello, credential: randomUUID() }, error('forbidden', /another credential/)],
      [joinSecret, { ...helloOf('c'), clusterId: randomUUID() }, error('forbidden', /belongs to the cluster/)],
      [joinSecret, { type: 'hello', protocol: 2 }, error('unsupported', /Upgrade the server/)],
      [joinSecret, { type: 'reports', reports: [] }, error('invalid', /too early/)],
    ];
    for (const [bearer, frame, expected] of cases) {
      const agent = await connect(url, bearer);
      expect(await agent.ask(frame)).toEqual(expected);
      await agent.closed;
    }
    expect([store.writes, gateway.isConnected(a.id), gateway.isConnected(b.id)]).toEqual([writes, true, true]);
  });

  test('a socket that never says hello is closed', async () => {
    const { url, clock } = await testGateway();
    const agent = await connect(url, joinSecret);
    await clock.advance(30_000);
    expect(await agent.next()).toEqual(error('unavailable', /No hello/));
    await agent.closed;
  });

  test("a node's new socket replaces its old one", async () => {
    const { url, cluster, join: joinNew } = await testGateway();
    const old = await joinNew('a');
    const current = await join(url, old.hello.credential, old.hello);
    expect(await old.next()).toEqual(error('unavailable', /taken over/));
    await old.closed;
    await cluster.execute((transaction) => submitJob(transaction, { job: systemJob('dns') }));
    expect((await current.next()).set.assignments).toHaveLength(1);
  });

  test('a purged node is cut off, and may join again with the join secret only', async () => {
    const { url, cluster, statuses, join: joinNew } = await testGateway();
    const { hello, id, next, closed } = await joinNew('a');
    const openedEarlier = await connect(url, hello.credential);
    await cluster.execute((transaction) => purgeNode(transaction, id));
    expect(await next()).toEqual(error('forbidden', /purged/));
    await closed;
    expect(await openedEarlier.ask(hello)).toEqual(error('forbidden', /purged/));
    await expect(connect(url, hello.credential)).rejects.toThrow(/^401/);
    await join(url, joinSecret, hello);
    expect(statuses()).toEqual({ a: 'ready' });
  });
});

describe('frames', () => {
  test('a node hears of its own allocations, and can report on no others', async () => {
    const { cluster, join } = await testGateway();
    const [a, b] = [await join('a'), await join('b')];
    await cluster.execute((transaction) => submitJob(transaction, { job: systemJob('dns') }));
    const ids: string[] = [];
    for (const agent of [a, b]) ids.push(...(await agent.next()).set.assignments.map(({ id }: any) => id));
    a.send({ type: 'reports', reports: ids.map(reportOf) });
    await a.ping();
    expect(ids.map((id) => cluster.state.table('allocations').get(id)?.report.phase)).toEqual(['running', 'preparing']);
  });

  test('changes are sent only once stored, and those that are stored together are not sent one by one', async () => {
    const { cluster, join, stallDisk } = await testGateway();
    const a = await join('a');
    let frames = 0;
    a.socket.on('message', () => frames++);
    const release = stallDisk();
    for (const id of ['p', 'q', 'r', 's', 't']) {
      void cluster.execute((transaction) => submitJob(transaction, { job: systemJob(id) }));
    }
    await a.ping();
    expect(frames).toBe(0);
    release();
    expect((await a.next()).set.assignments).toHaveLength(5);
    await a.ping();
    expect(frames).toBeLessThanOrEqual(2);
  });

  test('a broken frame gets an error and changes nothing, and the socket goes on working', async () => {
    const { store, statuses, join } = await testGateway();
    const a = await join('a');
    const writes = store.writes;
    const cases: [string | Buffer, RegExp][] = [
      ['{"type":', /not JSON/],
      ['null', /Malformed/],
      ['['.repeat(100_000) + ']'.repeat(100_000), /Malformed/],
      [Buffer.from('{}'), /binary/],
      [JSON.stringify({ type: 'facts', facts: { name: 'b' } }), /facts.datacenter/],
      [JSON.stringify(helloOf('b')), /only one hello/],
      [JSON.stringify({ type: 'stream-end', streamId: 7 }), /never opened/],
    ];
    for (const [data, message] of cases) {
      a.socket.send(data);
      expect(await a.next()).toEqual(error('invalid', message));
    }
    expect(store.writes).toBe(writes);
    a.send({ type: 'facts', facts: nodeFacts('renamed') });
    await expect.poll(statuses).toEqual({ renamed: 'ready' });
  });

  test('an oversized frame is told the limit', async () => {
    const a = await (await testGateway()).join('a');
    a.socket.send('x'.repeat(maxAgentFrameBytes + 1));
    expect(await a.next()).toEqual(error('invalid', /at most 1048576 bytes/));
    expect(await a.closed).toBe(1009);
  });

  test('when a write fails, every agent is made to say everything again', async () => {
    const { url, store, clock, statuses, join: joinNew } = await testGateway();
    const [a, b] = [await joinNew('a'), await joinNew('b')];
    store.nextFailure = { kind: 'refused', reason: 'the disk is full' };
    expect(await a.ask({ type: 'facts', facts: nodeFacts('lost') })).toEqual(error('unavailable', /disk is full/));
    await clock.advance(0);
    await Promise.all([a.closed, b.closed]);
    await join(url, b.hello.credential, b.hello);
    expect(statuses()).toEqual({ a: 'ready', b: 'ready' });
  });
});

describe('heartbeats', () => {
  test('silent nodes go down together after 30 s and lose their sockets, and one that returns is ready', async () => {
    const { url, store, clock, gateway, statuses, join: joinNew } = await testGateway();
    const [a, b, c, d] = [await joinNew('a'), await joinNew('b'), await joinNew('c'), await joinNew('d')];
    const writes = store.writes;
    c.socket.close();
    await expect.poll(() => gateway.isConnected(c.id)).toBe(false);
    await clock.advance(29_000);
    clock.jump(3_600_000);
    await Promise.all([a.ping(), d.ping()]);
    expect([statuses(), store.writes]).toEqual([{ a: 'ready', b: 'ready', c: 'ready', d: 'ready' }, writes]);

    await clock.advance(1000);
    expect([statuses(), store.writes]).toEqual([{ a: 'ready', b: 'down', c: 'down', d: 'ready' }, writes + 1]);
    expect(gateway.isConnected(b.id)).toBe(false);
    await b.closed;
    await join(url, b.hello.credential, b.hello);
    expect([statuses().b, gateway.isConnected(b.id)]).toEqual(['ready', true]);
  });

  test('a server that has just started gives its nodes a minute', async () => {
    const first = await testGateway();
    await first.join('a');
    const { clock, statuses } = await testGateway(first.store);
    await clock.advance(59_000);
    expect(statuses()).toEqual({ a: 'ready' });
    await clock.advance(1000);
    expect(statuses()).toEqual({ a: 'down' });
  });

  test('a node is not down while the server has stopped reading it to let the disk catch up', async () => {
    const { clock, statuses, join, stallDisk } = await testGateway();
    const a = await join('a');
    const release = stallDisk();
    for (let step = 1; step <= 256; step++) a.send({ type: 'facts', facts: nodeFacts(`a${step}`) });
    await expect.poll(statuses).toEqual({ a256: 'ready' });
    await clock.advance(90_000);
    expect(statuses()).toEqual({ a256: 'ready' });
    release();
    await a.ping();
  });
});
