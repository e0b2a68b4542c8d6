import { expect, test } from 'vitest';
import { RoostError } from './errors.ts';
import { decodePackets, encodePacket, type Packet } from './exec-packets.ts';
import { formatJoinToken, parseJoinToken } from './join-token.ts';
import { parseAgentFrame, parseServerFrame } from './protocol.ts';
import { Mutator, pollution } from './testing/mutator.ts';
import { sampleAgentFrames, sampleServerFrames } from './testing/sample-frames.ts';

const id = '00000000-0000-4000-8000-000000000001';
const set = { stamp: { clusterId: id, generation: 0, index: 1 }, assignments: [], stopping: [id], retained: [id] };
const servers = { type: 'servers', urls: ['https://127.0.0.1:4646'], pongDeadlineMs: 1000 };

async function unlessRefused<Result>(parse: () => Result | Promise<Result>) {
  try {
    return await parse();
  } catch (error) {
    if (error instanceof RoostError) return undefined;
    throw error;
  }
}

test.each([
  ["an agent's", parseAgentFrame, sampleAgentFrames(id)],
  ["a server's", parseServerFrame, [...sampleServerFrames(set, id), servers]],
])('%s damaged frame is refused, or reads the same when written again', async (_, parse, samples) => {
  const mutator = new Mutator(1000);
  let accepted = 0;
  for (let run = 0; run < mutator.runs; run++) {
    const frame = await unlessRefused(() => parse(mutator.text(mutator.pick<object>(samples)).toString()));
    if (!frame) continue;
    accepted += 1;
    expect(JSON.stringify(parse(JSON.stringify(frame)))).toBe(JSON.stringify(frame));
  }
  expect(accepted).toBeGreaterThan(mutator.runs / 20);
  expect(pollution()).toEqual([]);
});

test('damaged exec packets are refused, or hold whole numbers', async () => {
  const mutator = new Mutator(1000);
  const packets: Packet[] = [
    { kind: 'accepted' },
    { kind: 'size', rows: 24, columns: 80 },
    { kind: 'stdout', data: Buffer.from('hello') },
    { kind: 'exit', code: 137 },
  ];
  const stream = Buffer.concat(packets.map(encodePacket));
  for (let run = 0; run < mutator.runs; run++) {
    await unlessRefused(async () => {
      for await (const packet of decodePackets(mutator.inChunks(mutator.bytes(stream)))) {
        expect(Object.values(packet).filter((value) => typeof value === 'number' && !Number.isInteger(value))).toEqual(
          [],
        );
      }
    });
  }
});

test('a damaged join token is refused, or read as just what it says', async () => {
  const mutator = new Mutator(1000);
  const sample = formatJoinToken({ caFingerprint: 'ab'.repeat(32), secret: 's'.repeat(43) });
  for (let run = 0; run < mutator.runs; run++) {
    const text = mutator.bytes(sample).toString();
    const token = await unlessRefused(() => parseJoinToken(text));
    if (token) expect(formatJoinToken(token)).toBe(text.trim());
  }
});
