import { RoostError } from '@roost/shared/errors';
import type { LogOptions } from '../driver.ts';
import { type Engine, isRefusal } from './engine.ts';
import type { Container } from './observe.ts';
import { framePayloads } from './streams.ts';

const quietMs = 60_000;

export async function* containerLogs(
  engine: Engine,
  container: Container,
  options: LogOptions,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  if (container.HostConfig.LogConfig?.Type === 'none') return;
  const read = async (query: Readonly<Record<string, boolean | number>>): Promise<AsyncIterable<Buffer>> => {
    const path = `/containers/${container.Id}/logs`;
    const request = { path, query: { [options.source]: true, ...query }, quietMs: query.follow ? undefined : quietMs };
    const body = await engine.stream(request, signal).catch((error: unknown) => {
      if (!isRefusal(error, 501)) throw error;
      const message = `The task logs to ${container.HostConfig.LogConfig?.Type}, which Docker cannot read back. Look there.`;
      throw new RoostError('unsupported', message);
    });
    return container.Config.Tty ? body : framePayloads(body);
  };
  const { origin, offsetBytes, follow } = options;
  if (origin === 'end' && offsetBytes === 0) return yield* await read({ follow, tail: 0 });

  // The engine's `tail` counts the lines of both outputs together, so an offset from the end takes a first pass.
  let skipBytes = origin === 'start' ? offsetBytes : (await lengthOf(await read({}))) - offsetBytes;
  for await (const chunk of await read({ follow })) {
    if (skipBytes < chunk.length) yield chunk.subarray(Math.max(0, skipBytes));
    skipBytes -= chunk.length;
  }
}

async function lengthOf(chunks: AsyncIterable<Buffer>): Promise<number> {
  let length = 0;
  for await (const chunk of chunks) length += chunk.length;
  return length;
}
