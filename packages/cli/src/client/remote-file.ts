import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { WireLogFrame } from '@roost/shared/wire/allocation';
import { count, type FlagValues, toggle } from '../flags.ts';
import { type Api, type Query, type Route, withQuery } from './api.ts';

export const tailFlags = {
  f: toggle('keep printing as it is written'),
  tail: toggle('start near the end: the last 10 lines, unless -n or -c says otherwise'),
  n: count('lines', 'start this many lines before the end'),
  c: count('bytes', 'start this many bytes before the end'),
};

/** Prints a log or a file on a node, byte for byte, from a route that streams frames. */
export async function printRemoteFile(
  api: Api,
  route: Route,
  noun: 'log' | 'file',
  flags: FlagValues<typeof tailFlags>,
): Promise<void> {
  const read: Read = (query) => readFrames(api, withQuery(route, { follow: false, ...query }), noun);
  const lines = flags.n ?? (flags.tail && flags.c === undefined ? 10 : undefined);
  const offset = lines === undefined ? flags.c : await measureTail(read, lines);
  const bytes = read({ follow: flags.f ?? false, origin: offset === undefined ? 'start' : 'end', offset: offset ?? 0 });
  await pipeline(bytes, process.stdout, { end: false }).catch((error) => {
    if (systemCodeOf(error) !== 'EPIPE') throw error;
  });
}

type Read = (query: Query) => AsyncIterable<Buffer>;

async function* readFrames(api: Api, route: Route, noun: string): AsyncGenerator<Buffer> {
  const response = await api.stream(route);
  try {
    for await (const line of createInterface({ input: response })) {
      const frame: WireLogFrame = JSON.parse(line || '{}');
      if (frame.Data) yield Buffer.from(frame.Data, 'base64');
    }
  } catch (cause) {
    throw new RoostError('unavailable', `The ${noun} broke off: ${messageOf(cause)}.`, {
      hint: 'The server or the node went away. Run the command again.',
      cause,
    });
  } finally {
    response.destroy();
  }
}

/** How many bytes the last lines take. The API counts only bytes, so this reads back in growing steps. */
async function measureTail(read: Read, lines: number): Promise<number> {
  for (let window = 16_384; ; window *= 8) {
    const chunks: Buffer[] = [];
    for await (const chunk of read({ origin: 'end', offset: window })) chunks.push(chunk);
    const tail = Buffer.concat(chunks);
    let start = tail.length;
    for (let left = lines; left > 0 && start > 0; left--) start = tail.subarray(0, start - 1).lastIndexOf('\n') + 1;
    if (start > 0 || tail.length < window) return tail.length - start;
  }
}
