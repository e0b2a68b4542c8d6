import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { realFolders, serveHttp } from '../testing/real-folders.ts';
import { openApiSocket } from './api-socket.ts';
import { withConfined } from './confined-path.ts';

test('api.sock streams both ways with the token of its caller, under a path too long for a socket', async () => {
  const { root, folders } = await realFolders('d'.repeat(150));
  let hasHungUp = false;
  const origin = await serveHttp(async (request, response) => {
    response.on('close', () => (hasHungUp = true));
    const { host, 'x-nomad-token': token } = request.headers;
    response.writeHead(200, { 'X-Nomad-Index': 7 }).write(`${request.url} ${host} ${token} ${await text(request)}`);
  });
  let server;
  const call = (headers: Record<string, string>) =>
    withConfined(root, 'web/secrets/api.sock', {}, async (socketPath) => {
      const request = http.request({ socketPath, path: '/v1/x?index=6', method: 'PUT', headers, agent: false });
      return (await once(request.end('body'), 'response'))[0];
    });
  const closeEarlier = await openApiSocket(folders, () => undefined);
  onTestFinished(await openApiSocket(folders, () => server));
  closeEarlier();

  expect((await call({ 'X-Nomad-Token': 't' })).statusCode).toBe(503);
  server = { url: new URL(origin), caPem: undefined };
  expect((await call({})).statusCode).toBe(401);
  const response = await call({ 'X-Nomad-Token': 't' });
  expect(response.headers['x-nomad-index']).toBe('7');
  expect(String(await once(response, 'data'))).toBe(`/v1/x?index=6 ${server.url.host} t body`);
  response.destroy();
  await expect.poll(() => hasHungUp).toBe(true);
});
