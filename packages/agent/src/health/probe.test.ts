import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { httpCheck } from '../testing/assignments.ts';
import { probe } from './probe.ts';

const never = new AbortController().signal;

async function serve(listener: http.RequestListener) {
  const server = http.createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, endpoint: { host: '127.0.0.1', port: (server.address() as AddressInfo).port } };
}

test('an http check sends its method, path, headers and body', async () => {
  let seen;
  const { endpoint } = await serve(async (request, response) => {
    seen = [request.method, request.url, request.headers.host, await text(request)];
    response.end();
  });
  const headers = [{ name: 'Host', values: ['app.test'] }];
  await probe(httpCheck({ method: 'POST', path: 'a b?c=%20', headers, body: 'é' }), endpoint, never);
  expect(seen).toEqual(['POST', '/a%20b?c=%20', 'app.test', 'é']);
});

test('an error status fails, and the query stays out of the reason', async () => {
  const { endpoint } = await serve((_, response) => response.writeHead(503).end());
  await expect(probe(httpCheck({ path: '/up?key=s3cret' }), endpoint, never)).rejects.toThrow(
    /^GET \/up answered 503$/,
  );
});

test('a redirect passes unless the check says otherwise', async () => {
  const { endpoint } = await serve((_, response) => response.writeHead(302).end());
  await probe(httpCheck({ acceptsRedirects: true }), endpoint, never);
  await expect(probe(httpCheck({ acceptsRedirects: false }), endpoint, never)).rejects.toThrow('answered 302');
});

test('a server that never answers is given up on', async () => {
  const timeout = new AbortController();
  const { endpoint } = await serve(() => timeout.abort());
  await expect(probe(httpCheck(), endpoint, timeout.signal)).rejects.toThrow('aborted');
});

test('a tcp check passes only while the port is open', async () => {
  const { server, endpoint } = await serve(() => {});
  const check = { ...httpCheck(), type: 'tcp' } as const;
  await probe(check, endpoint, never);
  await once(server.close(), 'close');
  await expect(probe(check, endpoint, never)).rejects.toThrow('ECONNREFUSED');
});
