import { EventEmitter, once } from 'node:events';
import { messageOf, RoostError } from '@roost/shared/errors';
import { type AgentFrame, type StreamRequest, streamWindowBytes } from '@roost/shared/protocol';
import type { NodeRunner } from '../runner/node-runner.ts';

const maxStreams = 256;
const maxChunkBytes = 64 * 1024;

interface Stream {
  readonly id: number;
  readonly cancelled: AbortController;
  readonly acks: EventEmitter;
  /** Counted before base64. */
  unacknowledgedBytes: number;
}

/** The streams that the server has opened on one socket. A slow reader holds back only its own. */
export class Streams {
  readonly #source: Pick<NodeRunner, 'logs'>;
  readonly #send: (frame: AgentFrame) => void;
  readonly #open = new Map<number, Stream>();

  constructor(source: Pick<NodeRunner, 'logs'>, send: (frame: AgentFrame) => void) {
    this.#source = source;
    this.#send = send;
  }

  open(id: number, request: StreamRequest): void {
    if (this.#open.has(id)) throw new RoostError('invalid', `Stream ${id} is already open.`);
    const stream = { id, cancelled: new AbortController(), acks: new EventEmitter(), unacknowledgedBytes: 0 };
    this.#open.set(id, stream);
    void this.#serve(stream, request);
  }

  acknowledge(id: number, bytes: number): void {
    const stream = this.#open.get(id);
    if (!stream) return;
    stream.unacknowledgedBytes = Math.max(0, stream.unacknowledgedBytes - bytes);
    stream.acks.emit('ack');
  }

  cancel(id: number): void {
    this.#open.get(id)?.cancelled.abort();
    this.#open.delete(id);
  }

  cancelAll(): void {
    for (const id of this.#open.keys()) this.cancel(id);
  }

  async #serve(stream: Stream, request: StreamRequest): Promise<void> {
    const { signal } = stream.cancelled;
    let error: Extract<AgentFrame, { type: 'stream-end' }>['error'];
    try {
      if (this.#open.size > maxStreams) throw new Error(`The node already serves ${maxStreams} streams.`);
      for await (const chunk of this.#source.logs(request, signal)) await this.#write(stream, chunk);
    } catch (cause) {
      const isMissing = cause instanceof RoostError && cause.code === 'not-found';
      error = { code: isMissing ? 'not-found' : 'unavailable', message: messageOf(cause) };
    }
    if (signal.aborted) return;
    this.#send({ type: 'stream-end', streamId: stream.id, error });
    this.cancel(stream.id);
  }

  async #write(stream: Stream, chunk: Uint8Array): Promise<void> {
    const { signal } = stream.cancelled;
    for (let rest = chunk; rest.length > 0; ) {
      while (stream.unacknowledgedBytes >= streamWindowBytes) await once(stream.acks, 'ack', { signal });
      signal.throwIfAborted();
      const piece = rest.subarray(0, Math.min(maxChunkBytes, streamWindowBytes - stream.unacknowledgedBytes));
      stream.unacknowledgedBytes += piece.length;
      this.#send({ type: 'stream-data', streamId: stream.id, base64: Buffer.from(piece).toString('base64') });
      rest = rest.subarray(piece.length);
    }
  }
}
