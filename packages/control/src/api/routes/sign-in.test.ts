import { expect, test } from 'vitest';
import { maxSignOuts } from '../../access/browser-session.ts';
import { open } from '../testing/call.ts';
import { guardedApi } from '../testing/guarded-api.ts';

async function signInApi() {
  const api = await guardedApi();
  const link = async (token: string): Promise<string> =>
    (await api.as(token, '/v1/acl/token/onetime', { method: 'PUT' })).body.OneTimeToken.OneTimeSecretID;
  const exchange = (OneTimeSecretID: string) =>
    api.send('/v1/acl/token/onetime/exchange', { body: { OneTimeSecretID } });
  const signIn = async (token: string): Promise<string> => (await exchange(await link(token))).body.Token.SecretID;
  const statusOf = async (token: string, path = '/v1/nodes') => (await api.as(token, path)).status;
  const signOut = (token: string) => api.as(token, '/v1/acl/session', { method: 'DELETE' });
  return { ...api, link, exchange, signIn, signOut, statusOf };
}

test('a link works once, for five minutes, and is not a token itself', async () => {
  const api = await signInApi();
  const [raced, late] = [await api.link('owner'), await api.link('owner')];
  expect(await api.statusOf(raced)).toBe(403);
  await api.clock.advance(299_000);
  const answers = await Promise.all([api.exchange(raced), api.exchange(raced)]);
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 403]);
  await api.clock.advance(1000);
  expect((await api.exchange(late)).text).toContain('has been used, or has expired');
});

test("a session has its token's rights, and ends with it", async () => {
  const api = await signInApi();
  const token = await api.token('tv', 'read-only', ['web']);
  const [session, unused] = [await api.signIn(token), await api.link(token)];
  const brief = await api.signIn(await api.token('brief', 'admin', ['*'], '10s'));
  expect(await api.statusOf(session, '/v1/jobs?namespace=web')).toBe(200);
  expect(await api.statusOf(session, '/v1/jobs?namespace=other')).toBe(403);
  expect(await api.statusOf(session, '/v1/acl/tokens')).toBe(403);
  expect(await api.statusOf(brief, '/v1/acl/tokens')).toBe(200);
  expect(Buffer.from(session.split('.')[2], 'base64url').toString()).not.toContain(token);

  await api.owner('/v1/acl/token/tv', undefined, 'DELETE');
  await api.clock.advance(10_000);
  expect([await api.statusOf(session), await api.statusOf(brief)]).toEqual([403, 403]);
  expect((await api.exchange(unused)).status).toBe(403);
});

test('a session lasts 30 days, and cannot be altered or renewed', async () => {
  const api = await signInApi();
  const session = await api.signIn('owner');
  for (const bad of [session.slice(0, -4), 'session1.', `${session.slice(0, 40)}AAAA${session.slice(44)}`]) {
    expect(await api.statusOf(bad)).toBe(403);
  }
  await api.clock.advance(29 * 86_400_000);
  const renewed = await api.signIn(session);
  expect(await api.statusOf(renewed)).toBe(200);
  await api.clock.advance(86_400_000);
  expect(await api.statusOf(renewed)).toBe(403);
});

test("a token's many links push out only its own, and a stranger's long body is refused", async () => {
  const api = await signInApi();
  const token = await api.token('tv', 'read-only');
  const links = [await api.link('owner')];
  for (let count = 0; count < 21; count++) links.push(await api.link(token));
  const answers = await Promise.all([...links.slice(0, 3), 'x'.repeat(2000)].map(api.exchange));
  expect(answers.map(({ status }) => status)).toEqual([200, 403, 200, 413]);
});

test('signing out ends every copy and spelling of a session, its streams and its links, and no other', async () => {
  const api = await signInApi();
  const [session, other] = [await api.signIn('owner'), await api.signIn('owner')];
  const link = await api.link(session);
  const stream = await open(`${api.url}/v1/event/stream`, { headers: { 'X-Nomad-Token': session } });
  const cut = new Promise((resolve) => stream.on('error', resolve).resume());
  const copies = [session, `${session}=`, `${session}.more`];
  expect(await Promise.all(copies.map((each) => api.statusOf(each)))).toEqual([200, 200, 200]);

  expect((await api.signOut(session)).status).toBe(200);
  expect(await Promise.all(copies.map((each) => api.statusOf(each)))).toEqual([403, 403, 403]);
  expect((await api.exchange(link)).status).toBe(403);
  await cut;
  await api.signOut('owner');
  expect([await api.statusOf(other), await api.statusOf('owner')]).toEqual([200, 200]);
});

test('what is stored of sign-outs stays small, and no ended session comes back', async () => {
  const api = await signInApi();
  const token = await api.token('tv', 'read-only');
  const [first, owners] = [await api.signIn(token), await api.signIn('owner')];
  await api.signOut(first);
  for (let count = 0; count <= maxSignOuts; count++) {
    await api.clock.advance(1);
    await api.signOut(await api.signIn(token));
  }
  const stored = () => [...api.cluster.state.table('signOuts').values()].map(({ sessions }) => sessions.length);
  expect(stored()).toEqual([maxSignOuts]);
  const statuses = [first, owners, await api.signIn(token)].map((each) => api.statusOf(each));
  expect(await Promise.all(statuses)).toEqual([403, 200, 200]);

  await api.clock.advance(30 * 86_400_000);
  await api.signOut(await api.signIn('owner'));
  expect(stored()).toEqual([1]);
});

test('a revoked token leaves no record of its sign-outs, and its sessions stay ended', async () => {
  const api = await signInApi();
  const session = await api.signIn(await api.token('tv', 'read-only', ['web']));
  await api.signOut(session);
  const [{ id }] = api.cluster.state.table('tokens').values();
  expect(api.cluster.state.table('signOuts').size).toBe(1);
  await api.as('owner', `/v1/acl/token/${id}`, { method: 'DELETE' });
  expect([api.cluster.state.table('signOuts').size, await api.statusOf(session)]).toEqual([0, 403]);
});
