import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { createLogger } from '@roost/shared/log';
import { expect, onTestFinished, test } from 'vitest';
import { setNodeStatus } from '../../commands/nodes.ts';
import { gatherMs, Notifier } from '../../events/notifier.ts';
import { keyBytes, keyringOf } from '../../variables/keyring.ts';
import { systemJob, testApi } from '../testing/test-api.ts';

async function listening(statuses: number[] = []) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ path: request.url, token: request.headers.authorization, body: await text(request) });
    response.writeHead(statuses.shift() ?? 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const keyring = keyringOf(randomBytes(keyBytes));
  const api = await testApi({ keyring });
  const notifier = new Notifier({ ...api, keyring, log: createLogger('test', 'silent') });
  onTestFinished(() => {
    notifier.close();
    server.close();
  });
  const add = (name: string, fields: object) =>
    api.put(`/v1/webhook/${name}`, { URL: `http://127.0.0.1:${server.address().port}/${name}-secret`, ...fields });
  const pass = async (delayMs: number) => {
    await expect.poll(() => api.clock.waitsOf(delayMs)).toBeGreaterThan(0);
    await api.clock.advance(delayMs);
  };
  return { api, posts, add, pass };
}

test('a rollout says once that it needs promotion, and then that it failed', async () => {
  const { api, posts, add, pass } = await listening();
  await add('phone', { Format: 'ntfy', Token: 'tk_1' });
  await api.join('a');
  for (const image of ['dns:1', 'dns:2']) {
    await api.put('/v1/jobs', { Job: systemJob('dns', { image, update: { Canary: 50 } }) });
    await api.obey();
  }
  const { ID } = await api.get('/v1/job/dns/deployment');
  await pass(gatherMs);
  const body = `Version 1 of "dns" has healthy canaries. Promote it: roost deployment promote ${ID.slice(0, 8)}`;
  await expect.poll(() => posts).toEqual([{ path: '/phone-secret', token: 'Bearer tk_1', body }]);

  await api.put(`/v1/deployment/fail/${ID}`);
  await pass(gatherMs);
  await expect.poll(() => posts[1]?.body).toMatch(/^Version 1 of "dns" failed to roll out\./);
  expect(JSON.stringify([await api.get('/v1/webhooks'), api.cluster.state.entries()])).not.toMatch(/phone-secret|tk_1/);
});

test('nodes that go down together are one message, in which names stay text', async () => {
  const { api, posts, add, pass } = await listening();
  await add('slack', { Format: 'slack' });
  await add('discord', { Format: 'discord' });
  await add('quiet', { Format: 'json', Events: ['rollout-failed'] });
  for (const name of ['<!channel>', ...Array.from({ length: 99 }, (_, index) => `till-${index}`)]) {
    const id = await api.join(name);
    await api.cluster.execute((transaction) => setNodeStatus(transaction, id, 'down'));
  }
  await pass(gatherMs);
  await expect.poll(() => posts.map(({ path }) => path).sort()).toEqual(['/discord-secret', '/slack-secret']);
  const bodyOf = (name: string) => JSON.parse(posts.find(({ path }) => path.includes(name)).body);
  expect(bodyOf('slack').text).toMatch(/^The node &lt;!channel&gt; is down\..*\n…and 8\d more\.$/s);
  expect(bodyOf('discord')).toEqual({
    content: expect.stringContaining('\\<!channel\\>'),
    allowed_mentions: { parse: [] },
  });
});

test('a receiver that is down is tried again, and a trial shows a refusal', async () => {
  const { api, posts, add, pass } = await listening([503, 200, 404]);
  await add('hook', { Format: 'json' });
  const id = await api.join('a');
  await api.cluster.execute((transaction) => setNodeStatus(transaction, id, 'down'));
  await pass(gatherMs);
  await pass(5000);
  await expect
    .poll(() => posts.map(({ body }) => JSON.parse(body).Alerts[0].Event))
    .toEqual(['node-down', 'node-down']);
  expect((await api.send('/v1/webhook/hook/test', { body: {} })).text).toMatch(/^127\.0\.0\.1:\d+ answered 404\./);
});

test.each([
  [{ URL: 'ntfy.sh/topic' }, 'starts with https://'],
  [{ URL: 'https://chat.example/x' }, 'Add -format'],
  [{ URL: 'https://chat.example/x', Format: 'json', Token: 'a\r\nb' }, 'one word'],
])('%j is refused', async (body, words) => {
  expect(await (await testApi()).send('/v1/webhook/x', { body })).toMatchObject({
    status: 400,
    text: expect.stringContaining(words),
  });
});
