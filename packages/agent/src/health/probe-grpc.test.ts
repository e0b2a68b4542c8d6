import { once } from 'node:events';
import http2 from 'node:http2';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { httpCheck } from '../testing/assignments.ts';
import { probe } from './probe.ts';

test('a grpc check passes only for a service that says SERVING', async () => {
  const timeout = new AbortController();
  const statuses = new Map([
    ['00000000040a027570', 1],
    ['00000000060a04646f776e', 2],
  ]);
  const server = http2.createServer(async (request, response) => {
    const asked = await buffer(request);
    if (asked.includes('hang')) return timeout.abort();
    const status = request.url === '/grpc.health.v1.Health/Check' && statuses.get(asked.toString('hex'));
    response.addTrailers({ 'grpc-status': status ? '0' : '5' });
    response.end(Buffer.from(status ? [0, 0, 0, 0, 2, 8, status] : []));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const endpoint = { host: '127.0.0.1', port: (server.address() as AddressInfo).port };
  const ask = (service: string, signal = new AbortController().signal) =>
    probe({ ...httpCheck(), type: 'grpc', service, usesTls: false }, endpoint, signal);

  await ask('up');
  await expect(ask('down')).rejects.toThrow('NOT_SERVING');
  await expect(ask('other')).rejects.toThrow('gRPC status 5');
  await expect(ask('hang', timeout.signal)).rejects.toThrow('aborted');
  await once(server.close(), 'close');
  await expect(ask('up')).rejects.toThrow('ECONNREFUSED');
});
