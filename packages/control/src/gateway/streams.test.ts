import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { testGateway } from './testing/test-gateway.ts';

const request = {
  kind: 'logs',
  allocationId: randomUUID(),
  task: 'app',
  source: 'stdout',
  follow: true,
  origin: 'start',
  offsetBytes: 0,
} as const;

/** A stream whose first chunk has been read. */
async function openedStream() {
  const { gateway, clock, join } = await testGateway();
  const [agent, caller] = [await join('pi-1'), new AbortController()];
  const chunks = gateway.openStream(agent.id, request, caller.signal)[Symbol.asyncIterator]();
  const read = async () => (await chunks.next()).value?.toString();
  const first = read();
  const { streamId, ...opening } = await agent.next();
  expect(opening).toEqual({ type: 'stream-open', request });
  const write = (text: string) => agent.send({ type: 'stream-data', streamId, base64: btoa(text) });
  write('one');
  expect(await first).toBe('one');
  return { agent, clock, caller, chunks, streamId, read, write };
}

test('a chunk is acknowledged only when the caller asks for the next', async () => {
  const { agent, streamId, read, write } = await openedStream();
  write('second');
  expect(await agent.ask({})).toMatchObject({ type: 'error' });
  expect(await read()).toBe('second');
  expect(await agent.next()).toEqual({ type: 'stream-ack', streamId, bytes: 3 });
  agent.send({ type: 'stream-end', streamId });
  expect(await read()).toBeUndefined();
});

test("the agent's error reaches the caller after the data before it", async () => {
  const { agent, streamId, read, write } = await openedStream();
  write('two');
  agent.send({ type: 'stream-end', streamId, error: { code: 'not-found', message: 'No such task.' } });
  await agent.ping();
  expect(await read()).toBe('two');
  await expect(read()).rejects.toMatchObject({ name: 'RoostError', code: 'not-found', message: 'No such task.' });
});

test('a caller that aborts or stops reading cancels the stream', async () => {
  const [aborted, left] = [await openedStream(), await openedStream()];
  aborted.caller.abort();
  await left.chunks.return?.();
  for (const { agent, streamId } of [aborted, left]) {
    expect(await agent.next()).toEqual({ type: 'stream-cancel', streamId });
  }
  await expect(aborted.read()).rejects.toMatchObject({ name: 'AbortError' });
});

test('a node that drops, falls silent or is not there is unavailable', async () => {
  const [dropped, silent, { gateway }] = [await openedStream(), await openedStream(), await testGateway()];
  dropped.agent.socket.terminate();
  await expect(dropped.read()).rejects.toMatchObject({ code: 'unavailable', message: 'Node "pi-1" has disconnected.' });
  await silent.clock.advance(30_000);
  await expect(silent.read()).rejects.toMatchObject({ code: 'unavailable', message: 'Node "pi-1" has fallen silent.' });
  const absent = gateway.openStream(randomUUID(), request, new AbortController().signal)[Symbol.asyncIterator]();
  await expect(absent.next()).rejects.toMatchObject({ code: 'unavailable' });
});

test.each([
  ['ignores the window', btoa('x'.repeat(700_000)), /more than the window/],
  ['sends what is not base64', '!!', /not base64/],
])('an agent that %s loses the stream', async (_, base64, message) => {
  const { agent, streamId } = await openedStream();
  for (const _ of [1, 2]) agent.send({ type: 'stream-data', streamId, base64 });
  expect(await agent.next()).toEqual({ type: 'stream-cancel', streamId });
  expect((await agent.next()).message).toMatch(message);
});

test('an agent from before a kind of request is not sent it, and the caller is told to upgrade', async () => {
  const { gateway, join } = await testGateway();
  const agent = await join('pi-1');
  const chunks = gateway.openStream(agent.id, { kind: 'host-usage' }, new AbortController().signal);
  await expect(chunks[Symbol.asyncIterator]().next()).rejects.toMatchObject({
    code: 'unsupported',
    message: expect.stringContaining('too old'),
    hint: expect.stringContaining('Upgrade Roost on the node'),
  });
});
