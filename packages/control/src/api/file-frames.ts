import type { LogsRequest } from '@roost/shared/protocol';
import type { WireLogFrame } from '@roost/shared/wire/allocation';
import type { Query } from './query.ts';
import type { Framing } from './relay.ts';

type Position = Pick<LogsRequest, 'origin' | 'offsetBytes'>;

export const plainFraming: Framing = { frame: (chunk) => chunk, heartbeat: undefined };

/** Nomad's frames for a log or a file, one to a line. */
export function fileFraming(File: string, { origin, offsetBytes }: Position): Framing {
  const line = (frame: WireLogFrame): Uint8Array => Buffer.from(`${JSON.stringify(frame)}\n`);
  let offset = origin === 'start' ? offsetBytes : 0;
  return {
    heartbeat: line({}),
    frame(chunk): Uint8Array {
      offset += chunk.length;
      return line({ Data: Buffer.from(chunk).toString('base64'), File, Offset: offset });
    },
  };
}

export function positionIn(query: Query): Position {
  const origin = query.choice('origin', ['start', 'end']) ?? 'start';
  return { origin, offsetBytes: Math.min(query.count('offset') ?? 0, Number.MAX_SAFE_INTEGER) };
}
