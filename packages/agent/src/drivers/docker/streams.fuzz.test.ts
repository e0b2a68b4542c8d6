import { Mutator } from '@roost/shared/testing/mutator';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { framePayloads, jsonLines } from './streams.ts';

const frame = (text: string) => Buffer.concat([Buffer.of(1, 0, 0, 0, 0, 0, 0, text.length), Buffer.from(text)]);

async function* whole(bytes: Buffer) {
  yield bytes;
}

async function outcomeOf(items: AsyncIterable<Buffer | object>) {
  let text = '';
  try {
    for await (const item of items) text += Buffer.isBuffer(item) ? item.toString('hex') : JSON.stringify(item);
  } catch (error) {
    expect(error.message).toMatch(/^Docker cannot read the logs/);
    text += error.message;
  }
  return text;
}

test.each([
  ['log', Buffer.concat(['one\n', '', 'three\n', 'x'.repeat(40)].map(frame)), framePayloads],
  [
    'event',
    Buffer.from('{"id":"é"}\n{"id":"b"}\r\n{"id":"c"}'),
    (chunks) => jsonLines(chunks, v.object({ id: v.string() })),
  ],
])('a damaged %s stream reads the same wherever it is split', async (_, sample, read) => {
  const mutator = new Mutator(1000);
  for (let run = 0; run < mutator.runs; run++) {
    const bytes = mutator.bytes(sample);
    expect(await outcomeOf(read(mutator.inChunks(bytes)))).toBe(await outcomeOf(read(whole(bytes))));
  }
});

test('an error that claims to be 4 GiB long is not gathered', async () => {
  async function* chunks() {
    yield Buffer.of(3, 0, 0, 0, 255, 255, 255, 255);
    yield Buffer.alloc(65_536, 'x');
  }
  expect(await outcomeOf(framePayloads(chunks()))).toBe(`Docker cannot read the logs: ${'x'.repeat(4096)}`);
});
