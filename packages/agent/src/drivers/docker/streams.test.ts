import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { framePayloads, jsonLines } from './streams.ts';
import { frame } from './testing/mock-engine.ts';

function inChunks(bytes, size) {
  return Readable.from(
    Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
      bytes.subarray(index * size, (index + 1) * size),
    ),
  );
}

test('frames give the same text wherever the chunks split them', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit: 'grapheme' })),
    fc.integer({ min: 1, max: 40 }),
    async (lines, size) => {
      const bytes = Buffer.concat(lines.map((line) => frame(1, line)));
      expect(await text(framePayloads(inChunks(bytes, size)))).toBe(lines.join(''));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("the engine's own error is not taken for output", async () => {
  const bytes = Buffer.concat([frame(1, 'a'), frame(3, 'corrupt log file')]);
  await expect(text(framePayloads(inChunks(bytes, 3)))).rejects.toThrow(
    'Docker cannot read the logs: corrupt log file',
  );
});

test('JSON lines survive splits, broken lines and a missing last newline', async () => {
  const lines = jsonLines(inChunks(Buffer.from('{"a":"é"}\r\n{broken\n\n{"a":"z"}'), 1), v.object({ a: v.string() }));
  expect(await Readable.from(lines).toArray()).toEqual([{ a: 'é' }, { a: 'z' }]);
});
