import { once } from 'node:events';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { RoostError } from '@roost/shared/errors';
import { expect, test, vi } from 'vitest';
import { joinSecret } from '../gateway/testing/test-gateway.ts';
import { connect, helloOf, join } from '../gateway/testing/wire-agent.ts';
import { lastAnswerMs } from './forwarder.ts';
import { holdMs } from './hold.ts';
import { testServers } from './testing/test-servers.ts';

async function leaderAndFollower() {
  const group = await testServers();
  const [a, b] = [await group.server('a'), await group.server('b')];
  const cluster = await a.lead();
  b.follow(a.asLeader);
  const write = () => b.send('/v1/namespace/lab', { Name: 'lab' });
  /** Lets time pass until the answer has come. */
  const eventually = async <T>(answer: Promise<T>) => {
    let hasCome = false;
    void answer.finally(() => (hasCome = true));
    await expect.poll(() => group.clock.advance(holdMs / 4).then(() => hasCome)).toBe(true);
    return answer;
  };
  return { ...group, a, b, cluster, write, eventually };
}

test("a follower passes on writes and reads, and the leader checks the caller's token", async () => {
  const { b, cluster, write } = await leaderAndFollower();
  expect(await b.send('/v1/namespace/lab', { Name: 'lab' }, 'wrong')).toMatchObject({ status: 403 });
  expect(cluster.state.table('namespaces').has('lab')).toBe(false);
  expect(await write()).toMatchObject({ status: 200 });
  expect(await b.send('/v1/namespace/lab')).toMatchObject({ status: 200, headers: { 'x-nomad-lastcontact': '0' } });
  await expect.poll(b.waiting).toBe(0);
});

test.each(['nobody', 'refuses connections', 'no longer leads', 'hangs'])(
  'a write waits for the next leader when the known one is: %s',
  async (fault) => {
    const { a, b, bare, server, cluster, write } = await leaderAndFollower();
    const old = fault === 'no longer leads' ? await server('old') : await bare('old');
    if (fault === 'refuses connections') await old.close();
    b.follow(fault === 'nobody' ? { kind: 'nobody' } : old.asLeader);
    const arrival = fault === 'hangs' || fault === 'no longer leads' ? once(old.http, 'request') : undefined;
    const answer = write();
    await arrival;
    await expect.poll(b.waiting).toBe(1);
    b.follow(a.asLeader);
    expect(await answer).toMatchObject({ status: 200 });
    expect(cluster.state.table('namespaces').has('lab')).toBe(true);
  },
);

test('a hung leader that wakes up does not apply a write that has gone elsewhere', async () => {
  const { a, b, bare, server, cluster, write } = await leaderAndFollower();
  const [hung, next] = [await bare('hung'), await server('next')];
  await next.lead();
  b.follow(hung.asLeader);
  const answer = write();
  const [request, response] = await once(hung.http, 'request');
  const closed = once(response, 'close');
  b.follow(next.asLeader);
  a.http.emit('request', request, response);
  await closed;
  expect(await answer).toMatchObject({ status: 200 });
  expect(cluster.state.table('namespaces').has('lab')).toBe(false);
});

test('a write that the leader took is never repeated, and its outcome is called unknown', async () => {
  const { a, b, bare, clock, cluster, write } = await leaderAndFollower();
  const old = await bare('old');
  b.follow(old.asLeader);
  const answer = write();
  const [request, response] = await once(old.http, 'request');
  response.writeContinue();
  expect(await text(request)).toBe('{"Name":"lab"}');
  b.follow(a.asLeader);
  await clock.advance(lastAnswerMs);
  expect(await answer).toMatchObject({ status: 503, text: expect.stringContaining('is unknown') });
  expect(cluster.state.table('namespaces').has('lab')).toBe(false);
});

test('a waiting change is dropped when its caller gives up', async () => {
  const { a, b, ca, clock, cluster, write } = await leaderAndFollower();
  await write();
  a.follow({ kind: 'nobody' });
  const caller = https.request(`${a.url}/v1/namespace/lab`, {
    ca,
    method: 'DELETE',
    headers: { 'x-nomad-token': 'admin' },
  });
  caller.on('error', () => {}).end();
  const [, response] = await once(a.http, 'request');
  caller.destroy();
  await once(response, 'close');
  a.follow({ kind: 'self', lead: { cluster, gateway: undefined } });
  await clock.advance(holdMs);
  expect(await b.send('/v1/namespace/lab')).toMatchObject({ status: 200 });
});

test('a read that fails with the end of a term goes to the next leader', async () => {
  const { a, b, server, cluster } = await leaderAndFollower();
  const next = await server('next');
  await next.lead();
  vi.spyOn(cluster, 'read').mockImplementation(async () => {
    for (const each of [a, b]) each.follow(next.asLeader);
    throw new RoostError('unavailable', 'The server could not store its state.');
  });
  expect(await a.send('/v1/namespaces')).toMatchObject({ status: 200 });
});

test('two servers that each take the other for the leader say that there is none', async () => {
  const { a, b, write, eventually } = await leaderAndFollower();
  a.follow(b.asLeader);
  expect(await eventually(write())).toMatchObject({ status: 503, text: expect.stringMatching(/^No cluster leader/) });
});

test('with no leader, stale reads and local routes are answered, and say so', async () => {
  const { b, eventually } = await leaderAndFollower();
  expect(await b.send('/v1/agent/health')).toMatchObject({ status: 200 });
  b.follow({ kind: 'nobody' });
  const headers = { 'x-nomad-knownleader': 'false', 'x-nomad-lastcontact': '1234' };
  for (const path of ['/v1/jobs?stale', '/v1/agent/self', '/v1/agent/members', '/v1/status/peers']) {
    expect(await b.send(path)).toMatchObject({ status: 200, headers });
  }
  expect(await b.send('/v1/jobs?stale', undefined, 'wrong')).toMatchObject({ status: 403 });
  expect(await b.send('/v1/agent/health')).toMatchObject({ status: 503 });
  expect(await eventually(b.send('/v1/jobs?stale=false'))).toMatchObject({ status: 503 });
});

test("a follower's sign-in link works through any server, and the UI and its session outlast the leader", async () => {
  const { a, b } = await leaderAndFollower();
  const { OneTimeToken } = JSON.parse((await b.send('/v1/acl/token/onetime', {})).text);
  const { Token } = JSON.parse((await b.send('/v1/acl/token/onetime/exchange', OneTimeToken, '')).text);
  expect(await a.send('/v1/acl/token/onetime/exchange', OneTimeToken, '')).toMatchObject({ status: 403 });
  b.follow({ kind: 'nobody' });
  expect(await b.send('/', undefined, '')).toMatchObject({ status: 307, headers: { location: '/ui/' } });
  expect(await b.send('/v1/acl/token/self?stale', undefined, Token.SecretID)).toMatchObject({ status: 200 });
});

test('blocking queries move to the next leader, from the old one and from a follower', async () => {
  const { a, b, server, cluster } = await leaderAndFollower();
  const answers = [a, b].map((each) => each.send(`/v1/namespaces?index=${cluster.state.index}`));
  await expect.poll(a.waiting).toBe(2);
  const next = await server('next');
  await next.lead();
  await next.send('/v1/namespace/lab', { Name: 'lab' });
  for (const each of [a, b]) each.follow(next.asLeader);
  for (const answer of answers) expect((await answer).text).toContain('"lab"');
});

test('a stream passes as it comes, ends at the leader with its reader, and breaks off with the leader', async () => {
  const { b, bare } = await leaderAndFollower();
  const source = await bare('source');
  b.follow(source.asLeader);
  const start = async () => {
    const opening = b.open('/v1/client/fs/logs/x');
    const [, writer] = await once(source.http, 'request');
    writer.write('line');
    const reader = await opening;
    expect(String((await once(reader, 'data'))[0])).toBe('line');
    return { writer, reader };
  };
  const first = await start();
  first.reader.destroy();
  await once(first.writer, 'close');
  const second = await start();
  b.follow({ kind: 'nobody' });
  await expect(text(second.reader)).rejects.toThrow('aborted');
});

test("an agent's socket waits for a leader, is joined to it, and is dropped with it", async () => {
  const { a, b, ca, cluster } = await leaderAndFollower();
  await expect(connect(b.url, 'wrong', { ca })).rejects.toThrow(/^401 The server does not know this token/);
  b.follow({ kind: 'nobody' });
  const joining = join(b.url, joinSecret, helloOf('pi'), { ca });
  await expect.poll(b.waiting).toBe(1);
  b.follow(a.asLeader);
  const agent = await joining;
  await agent.ping();
  expect(cluster.state.node(agent.id)?.status).toBe('ready');
  b.follow({ kind: 'nobody' });
  await agent.closed;
  await expect.poll(b.waiting).toBe(0);
});
