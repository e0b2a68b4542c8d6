import { EventEmitter, on } from 'node:events';
import { RoostError } from '@roost/shared/errors';
import {
  type AgentFrame,
  maxAgentFrameBytes,
  type ServerFrame,
  type StreamRequest,
  streamWindowBytes,
} from '@roost/shared/protocol';

type StreamFrame = Extract<AgentFrame, { type: 'stream-data' | 'stream-end' }>;
type Arrival = Buffer | RoostError | 'end';

interface Stream {
  readonly arrivals: EventEmitter<{ arrival: [Arrival] }>;
  unacknowledgedBytes: number;
}

export const maxStreamsPerNode = 128;
/** A sender looks at the window before each frame, so it may pass it by one. */
const maxUnacknowledgedBytes = streamWindowBytes + maxAgentFrameBytes;

/** The streams that share one agent's socket. */
export class Streams {
  readonly #send: (frame: ServerFrame) => void;
  /** Those that the agent is still sending. */
  readonly #open = new Map<number, Stream>();
  #nextId = 1;

  constructor(send: (frame: ServerFrame) => void) {
    this.#send = send;
  }

  async *open(request: StreamRequest, signal: AbortSignal): AsyncIterable<Uint8Array> {
    if (this.#open.size >= maxStreamsPerNode) {
      throw new RoostError('unavailable', `This node has ${maxStreamsPerNode} streams open, which is the limit.`, {
        hint: 'Stop following some of its logs, then try again.',
      });
    }
    const streamId = this.#nextId++;
    const stream: Stream = { arrivals: new EventEmitter(), unacknowledgedBytes: 0 };
    const arrivals: AsyncIterable<Arrival[]> = on(stream.arrivals, 'arrival', { signal });
    // A caller that has gone may never ask for another chunk, so the signal cannot wait for the `finally`.
    const cancel = (): void => this.#cancel(streamId);
    signal.addEventListener('abort', cancel);
    this.#open.set(streamId, stream);
    this.#send({ type: 'stream-open', streamId, request });
    try {
      for await (const [arrival] of arrivals) {
        if (arrival instanceof RoostError) throw arrival;
        if (!Buffer.isBuffer(arrival)) return;
        yield arrival;
        stream.unacknowledgedBytes -= arrival.length;
        if (this.#open.has(streamId)) this.#send({ type: 'stream-ack', streamId, bytes: arrival.length });
      }
    } finally {
      signal.removeEventListener('abort', cancel);
      cancel();
    }
  }

  receive(frame: StreamFrame): void {
    if (frame.streamId >= this.#nextId) throw new RoostError('invalid', `Stream ${frame.streamId} was never opened.`);
    const stream = this.#open.get(frame.streamId);
    // Frames that were on their way when the stream was cancelled are no fault.
    if (!stream) return;
    if (frame.type === 'stream-data') this.#receiveData(frame.streamId, stream, frame.base64);
    else {
      this.#open.delete(frame.streamId);
      stream.arrivals.emit('arrival', frame.error ? new RoostError(frame.error.code, frame.error.message) : 'end');
    }
  }

  failAll(error: RoostError): void {
    for (const streamId of this.#open.keys()) this.#fail(streamId, error);
  }

  #receiveData(streamId: number, stream: Stream, base64: string): void {
    const chunk = Buffer.from(base64, 'base64');
    stream.unacknowledgedBytes += chunk.length;
    const fault = faultOf(stream, chunk, base64);
    if (fault) {
      const message = `The agent broke stream ${streamId}: ${fault}.`;
      this.#fail(streamId, new RoostError('unavailable', message));
      throw new RoostError('invalid', message);
    }
    if (chunk.length > 0) stream.arrivals.emit('arrival', chunk);
  }

  #fail(streamId: number, error: RoostError): void {
    this.#open.get(streamId)?.arrivals.emit('arrival', error);
    this.#cancel(streamId);
  }

  #cancel(streamId: number): void {
    if (this.#open.delete(streamId)) this.#send({ type: 'stream-cancel', streamId });
  }
}

function faultOf(stream: Stream, chunk: Buffer, base64: string): string | undefined {
  // Node skips what is not base64 without a word.
  if (chunk.toString('base64') !== base64) return 'its data is not base64';
  return stream.unacknowledgedBytes > maxUnacknowledgedBytes ? 'it sent more than the window allows' : undefined;
}
