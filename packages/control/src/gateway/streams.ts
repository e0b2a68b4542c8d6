import { EventEmitter, on } from 'node:events';
import { messageOf, RoostError } from '@roost/shared/errors';
import {
  type AgentFrame,
  maxAgentFrameBytes,
  type ServerFrame,
  type StreamRequest,
  streamWindowBytes,
} from '@roost/shared/protocol';
import { SendWindow } from '@roost/shared/send-window';

type StreamFrame = Extract<AgentFrame, { type: 'stream-data' | 'stream-taken' | 'stream-end' }>;
type Arrival = Buffer | RoostError | 'end';

interface Stream {
  readonly arrivals: EventEmitter<{ arrival: [Arrival] }>;
  readonly input: SendWindow;
  unacknowledgedBytes: number;
}

export const maxStreamsPerNode = 128;
/** A sender looks at the window before each frame, so it may pass it by one. */
const maxUnacknowledgedBytes = streamWindowBytes + maxAgentFrameBytes;

/** The streams that share one agent's socket. */
export class Streams {
  /** The kinds of request that the agent knows. One that names none in its hello has only logs. */
  kinds: readonly string[] = ['logs'];
  readonly #send: (frame: ServerFrame) => void;
  /** Those that the agent is still sending. */
  readonly #open = new Map<number, Stream>();
  #nextId = 1;

  constructor(send: (frame: ServerFrame) => void) {
    this.#send = send;
  }

  async *open(
    request: StreamRequest,
    signal: AbortSignal,
    input?: AsyncIterable<Uint8Array>,
  ): AsyncIterable<Uint8Array> {
    if (!this.kinds.includes(request.kind)) {
      throw new RoostError('unsupported', `This node's agent is too old for "${request.kind}" requests.`, {
        hint: "Upgrade Roost on the node to the server's version, and restart its agent. Its tasks keep running.",
      });
    }
    if (this.#open.size >= maxStreamsPerNode) {
      throw new RoostError('unavailable', `This node has ${maxStreamsPerNode} streams open, which is the limit.`, {
        hint: 'Stop following some of its logs, then try again.',
      });
    }
    const streamId = this.#nextId++;
    const window = new SendWindow((base64) => this.#send({ type: 'stream-input', streamId, base64 }));
    const ended = new AbortController();
    const stream: Stream = { arrivals: new EventEmitter(), input: window, unacknowledgedBytes: 0 };
    const arrivals: AsyncIterable<Arrival[]> = on(stream.arrivals, 'arrival', { signal });
    // A caller that has gone may never ask for another chunk, so the signal cannot wait for the `finally`.
    const cancel = (): void => {
      ended.abort();
      this.#cancel(streamId);
    };
    signal.addEventListener('abort', cancel);
    this.#open.set(streamId, stream);
    this.#send({ type: 'stream-open', streamId, request });
    if (input) void this.#feed(streamId, window, input, ended.signal);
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
    else if (frame.type === 'stream-taken') stream.input.acknowledge(frame.bytes);
    else {
      this.#open.delete(frame.streamId);
      stream.arrivals.emit('arrival', frame.error ? new RoostError(frame.error.code, frame.error.message) : 'end');
    }
  }

  failAll(error: RoostError): void {
    for (const streamId of this.#open.keys()) this.#fail(streamId, error);
  }

  async #feed(
    streamId: number,
    window: SendWindow,
    input: AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ): Promise<void> {
    try {
      for await (const chunk of input) await window.write(chunk, signal);
    } catch (error) {
      this.#fail(streamId, error instanceof RoostError ? error : new RoostError('invalid', messageOf(error)));
    }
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
