import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { apiAt } from './api.ts';
import { findTarget } from './target.ts';

async function serverThat(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function apiOf(...servers: { url: string }[]) {
  const ROOST_ADDR = servers.map(({ url }) => url).join(', ');
  return apiAt(await findTarget({}, { ROOST_ADDR, XDG_STATE_HOME: '/nonexistent' }));
}

test('a change goes to the next server when one is down, and all failures are named when all are', async () => {
  const [down, up] = [await serverThat(() => {}), await serverThat((_, response) => response.end('"done"'))];
  down.server.close();
  expect(await (await apiOf(down, up)).put('/jobs')).toBe('done');
  await expect((await apiOf(down, down)).get('/jobs')).rejects.toMatchObject({
    code: 'unavailable',
    others: [{ message: expect.stringContaining(down.url) }, {}],
  });
});

test('a read that breaks off is repeated elsewhere, but a change is not', async () => {
  const methods: unknown[] = [];
  const dying = await serverThat((request) => request.socket.destroy());
  const up = await serverThat((request, response) => response.end(String(methods.push(request.method))));
  await expect((await apiOf(dying, up)).put('/jobs')).rejects.toThrow('the outcome of this change is unknown');
  await (await apiOf(dying, up)).get('/jobs');
  expect(methods).toEqual(['GET']);
});
