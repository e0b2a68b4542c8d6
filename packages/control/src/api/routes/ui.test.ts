import { expect, test } from 'vitest';
import { guardedApi } from '../testing/guarded-api.ts';

async function signInApi() {
  const api = await guardedApi();
  const link = async (token: string): Promise<string> =>
    (await api.as(token, '/v1/acl/token/onetime', { method: 'PUT' })).body.OneTimeToken.OneTimeSecretID;
  const exchange = (OneTimeSecretID: string) =>
    api.send('/v1/acl/token/onetime/exchange', { body: { OneTimeSecretID } });
  const signIn = async (token: string): Promise<string> => (await exchange(await link(token))).body.Token.SecretID;
  const statusOf = async (token: string, path = '/v1/nodes') => (await api.as(token, path)).status;
  return { ...api, link, exchange, signIn, statusOf };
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
