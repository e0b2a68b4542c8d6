import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { RoostError } from '@roost/shared/errors';
import { expect, test } from 'vitest';
import { open } from '../testing/call.ts';
import { systemJob, testApi } from '../testing/test-api.ts';

async function withLog(source: AsyncIterable<Uint8Array>, isConnected = true) {
  const opened: { request: unknown; signal: AbortSignal }[] = [];
  const openStream = (_: string, request: unknown, signal: AbortSignal) => {
    opened.push({ request, signal });
    return source;
  };
  const api = await testApi({ gateway: { isConnected: () => isConnected, openStream } });
  await api.join('pi');
  await api.put('/v1/jobs', { Job: systemJob('dns') });
  const [{ ID }] = await api.get('/v1/allocations');
  return { api, opened, path: `/v1/client/fs/logs/${ID}` };
}

test('a plain log is its own bytes, read from where the client asked', async () => {
  const { api, opened, path } = await withLog(new PassThrough().end('<b>é\n'));
  const response = await api.send(`${path}?task=server&type=stderr&plain=true&origin=end&offset=6`);
  expect(response).toMatchObject({ text: '<b>é\n', headers: { 'content-type': 'text/plain; charset=utf-8' } });
  expect(opened[0]?.request).toMatchObject({ source: 'stderr', origin: 'end', offsetBytes: 6, follow: false });
});

test('a followed log sends heartbeats, then frames, and stops when the client leaves', async () => {
  const log = new PassThrough();
  const { api, opened, path } = await withLog(log);
  const opening = open(`${api.url}${path}?follow=true`);
  await expect.poll(() => opened.length, { interval: 2 }).toBe(1);
  await api.clock.advance(1000);
  const response = await opening;
  const nextFrame = async () => JSON.parse(String(await once(response, 'data')));
  const [heartbeat] = await Promise.all([nextFrame(), api.clock.advance(10_000)]);
  expect(heartbeat).toEqual({});
  log.write('hi');
  expect(await nextFrame()).toEqual({ Data: 'aGk=', File: 'alloc/logs/server.stdout.0', Offset: 2 });
  response.destroy();
  await expect.poll(() => opened[0]?.signal.aborted, { interval: 2 }).toBe(true);
});

test('a client that does not read holds the agent back', async () => {
  let sentMiB = 0;
  const { api, path } = await withLog(
    (async function* () {
      for (; sentMiB < 200; sentMiB++) yield Buffer.alloc(1024 * 1024);
    })(),
  );
  const response = await open(`${api.url}${path}?plain=true`);
  for (let trip = 0; trip < 20; trip++) await api.get('/v1/regions');
  expect(sentMiB).toBeLessThan(20);
  response.destroy();
});

test("an agent's refusal becomes the status", async () => {
  const log = new PassThrough().on('error', () => {}).destroy(new RoostError('not-found', 'Logs are disabled.'));
  const { api, path } = await withLog(log);
  expect(await api.send(path)).toMatchObject({ status: 404, text: 'Logs are disabled.' });
});

test('a log that breaks off does not look complete', async () => {
  const log = new PassThrough();
  log.write('start');
  const { api, path } = await withLog(log);
  const response = await open(`${api.url}${path}?plain=true`);
  log.destroy(new RoostError('unavailable', 'The agent went away.'));
  await expect(response.toArray()).rejects.toThrow('aborted');
});

test('a misspelt task and an absent agent are each named', async () => {
  const { api, path } = await withLog(new PassThrough(), false);
  expect((await api.send(`${path}?task=sever`)).text).toContain('Did you mean "server"?');
  expect(await api.send(path)).toMatchObject({ status: 503, text: expect.stringContaining('it is on pi') });
});

test('a HEAD request leaves no stream open', async () => {
  const log = new PassThrough();
  log.write('start');
  const { api, opened, path } = await withLog(log);
  expect((await api.send(`${path}?follow=true`, { method: 'HEAD' })).status).toBe(200);
  expect(opened[0]?.signal.aborted).toBe(true);
});
