import { RoostError } from './errors.ts';

/**
 * An exec's two streams, between server and agent. The agent begins with `accepted` and ends with `exit`. On the wire
 * a packet is its kind's number, its body's length in four bytes, and its body.
 */
export type Packet =
  | { readonly kind: 'stdin' | 'stdout' | 'stderr'; readonly data: Buffer }
  | { readonly kind: 'accepted' | 'stdin-end' }
  | ({ readonly kind: 'size' } & TerminalSize)
  | { readonly kind: 'exit'; readonly code: number };

export interface TerminalSize {
  readonly rows: number;
  readonly columns: number;
}

/** Stdout and stderr have the numbers of their descriptors. */
const kinds = ['stdin', 'stdout', 'stderr', 'accepted', 'stdin-end', 'size', 'exit'] as const;
const headBytes = 5;
const maxBodyBytes = 4 * 1024 * 1024;

export function encodePacket(packet: Packet): Buffer {
  const body = bodyOf(packet);
  const head = Buffer.alloc(headBytes, kinds.indexOf(packet.kind));
  head.writeUInt32BE(body.length, 1);
  return Buffer.concat([head, body]);
}

/** A chunk may end anywhere. */
export async function* decodePackets(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Packet> {
  let pending = Buffer.alloc(0);
  for await (const chunk of chunks) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= headBytes) {
      const kind = kinds[pending.readUInt8(0)];
      const end = headBytes + pending.readUInt32BE(1);
      if (!kind || end > maxBodyBytes) throw malformed();
      if (pending.length < end) break;
      yield packetOf(kind, pending.subarray(headBytes, end));
      pending = pending.subarray(end);
    }
  }
}

function malformed(): RoostError {
  return new RoostError('invalid', "A command's stream holds a malformed packet.");
}

function bodyOf(packet: Packet): Buffer {
  if ('data' in packet) return packet.data;
  if (packet.kind === 'size') return Buffer.from(`${packet.rows} ${packet.columns}`);
  return Buffer.from(packet.kind === 'exit' ? String(packet.code) : '');
}

function packetOf(kind: Packet['kind'], data: Buffer): Packet {
  if (kind === 'accepted' || kind === 'stdin-end') return { kind };
  if (kind !== 'size' && kind !== 'exit') return { kind, data };
  const [first = 0, second = 0] = data.toString().split(' ').map(Number);
  if (![first, second].every(Number.isSafeInteger)) throw malformed();
  return kind === 'size' ? { kind, rows: first, columns: second } : { kind, code: first };
}
