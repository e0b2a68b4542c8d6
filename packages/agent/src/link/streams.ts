import { EventEmitter, on } from 'node:events';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { AgentFrame, StreamRequest } from '@roost/shared/protocol';
import { SendWindow } from '@roost/shared/send-window';
import type { NodeRunner } from '../runner/node-runner.ts';

const maxStreams = 256;

/** Answers any request but one for logs. `input` is what the server sends along, and ends only with the signal. */
export type ServeRequest = (
  request: Exclude<StreamRequest, { kind: 'logs' }>,
  input: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
) => AsyncIterable<Uint8Array>;

interface Sources {
  readonly runner: Pick<NodeRunner, 'logs'>;
  readonly serveRequest: ServeRequest;
}

interface Stream {
  readonly id: number;
  readonly cancelled: AbortController;
  readonly output: SendWindow;
  readonly inputs: EventEmitter;
}

type Problem = NonNullable<Extract<AgentFrame, { type: 'stream-end' }>['error']>;

/** The streams that the server has opened on one socket. A slow reader holds back only its own. */
export class Streams {
  readonly #sources: Sources;
  readonly #send: (frame: AgentFrame) => void;
  readonly #open = new Map<number, Stream>();

  constructor(sources: Sources, send: (frame: AgentFrame) => void) {
    this.#sources = sources;
    this.#send = send;
  }

  open(id: number, request: StreamRequest): void {
    if (this.#open.has(id)) throw new RoostError('invalid', `Stream ${id} is already open.`);
    const output = new SendWindow((base64) => this.#send({ type: 'stream-data', streamId: id, base64 }));
    const stream = { id, cancelled: new AbortController(), output, inputs: new EventEmitter() };
    this.#open.set(id, stream);
    void this.#serve(stream, request);
  }

  acknowledge(id: number, bytes: number): void {
    this.#open.get(id)?.output.acknowledge(bytes);
  }

  feed(id: number, base64: string): void {
    this.#open.get(id)?.inputs.emit('input', Buffer.from(base64, 'base64'));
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
    let error: Problem | undefined;
    try {
      if (this.#open.size > maxStreams) throw new Error(`The node already serves ${maxStreams} streams.`);
      const { runner, serveRequest } = this.#sources;
      const chunks =
        request.kind === 'logs'
          ? runner.logs(request, signal)
          : serveRequest(request, this.#acknowledged(stream.id, on(stream.inputs, 'input', { signal })), signal);
      for await (const chunk of chunks) await stream.output.write(chunk, signal);
    } catch (cause) {
      error = problemOf(cause);
    }
    if (signal.aborted) return;
    this.#send({ type: 'stream-end', streamId: stream.id, error });
    this.cancel(stream.id);
  }

  /** A chunk counts as taken once the next is asked for, so the server's window bounds what waits here. */
  async *#acknowledged(streamId: number, arrivals: AsyncIterable<Buffer[]>): AsyncGenerator<Buffer> {
    for await (const [chunk = Buffer.alloc(0)] of arrivals) {
      yield chunk;
      this.#send({ type: 'stream-taken', streamId, bytes: chunk.length });
    }
  }
}

const passedOn: readonly Problem['code'][] = ['invalid', 'unsupported', 'forbidden', 'not-found', 'conflict'];

function problemOf(cause: unknown): Problem {
  if (!(cause instanceof RoostError)) return { code: 'unavailable', message: messageOf(cause) };
  const message = cause.hint ? `${cause.message} ${cause.hint}` : cause.message;
  return { code: passedOn.find((code) => code === cause.code) ?? 'unavailable', message };
}
