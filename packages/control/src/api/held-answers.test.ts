import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { maxStallMs } from './held-answers.ts';
import { open } from './testing/call.ts';
import { systemJob, testApi } from './testing/test-api.ts';

test('a client that stops reading a large answer is cut off, and sees that it is not whole', async () => {
  const api = await testApi();
  const Meta = Object.fromEntries(Array.from({ length: 70 }, (_, at) => [`key${at}`, 'x'.repeat(100_000)]));
  for (const id of ['a', 'b', 'c', 'd']) await api.put('/v1/jobs', { Job: systemJob(id, { Meta }) });
  const unread = await open(`${api.url}/v1/jobs?meta=true`);
  expect(api.clock.waitsOf(maxStallMs)).toBe(1);
  await expect.poll(() => api.clock.advance(maxStallMs).then(() => api.clock.waitsOf(maxStallMs))).toBe(0);
  await expect(text(unread)).rejects.toThrow('aborted');
});
