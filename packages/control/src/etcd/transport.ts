import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { messageOf } from '@roost/shared/errors';
import * as v from 'valibot';

/** PEM texts. */
export interface EtcdTls {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

export type EtcdFailure =
  /** The request was never taken up, so it is safe to send elsewhere. */
  | 'unreachable'
  /** A timeout, a broken connection or no leader. A change may still take effect. */
  | 'unavailable'
  /** The revision is compacted away, or lies in the future. */
  | 'no-such-revision'
  | 'no-space'
  | 'too-large'
  | 'refused';

export class EtcdError extends Error {
  readonly failure: EtcdFailure;

  constructor(failure: EtcdFailure, message: string, cause?: unknown) {
    super(message, { cause });
    this.name = 'EtcdError';
    this.failure = failure;
  }
}

export function failureOf(error: unknown): EtcdFailure | undefined {
  return error instanceof EtcdError ? error.failure : undefined;
}

export interface Exchange {
  readonly endpoint: string;
  readonly path: string;
  readonly body: object;
  readonly signal: AbortSignal | undefined;
  /** For the whole exchange. Absent for a stream, which lasts until its signal. */
  readonly timeoutMs?: number;
}

/** A watch that is far behind gets up to 1,000 revisions in one line, which can be more than a string holds. */
const longestStreamedLineBytes = 64 * 1024 * 1024;

/** Talks to etcd's JSON gateway over mutual TLS, on connections that stay open. */
export class Transport {
  readonly #agent: Agent;
  readonly #tls: EtcdTls;

  /** `tls` is read for each request, since its certificate may be renewed. */
  constructor(tls: EtcdTls) {
    this.#tls = tls;
    this.#agent = new Agent({ keepAlive: true, keepAliveMsecs: 30_000, maxFreeSockets: 2 });
  }

  async call(exchange: Exchange): Promise<unknown> {
    const chunks: Buffer[] = [];
    for await (const chunk of this.#send(exchange, {})) chunks.push(chunk);
    return parseAnswer(exchange.endpoint, Buffer.concat(chunks));
  }

  async *stream(exchange: Exchange): AsyncGenerator<unknown> {
    let line: Buffer[] = [];
    let lineBytes = 0;
    // Without this header, a member that has lost its quorum just goes quiet.
    for await (let chunk of this.#send(exchange, { 'Grpc-Metadata-hasleader': 'true' })) {
      for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n')) {
        yield parseAnswer(exchange.endpoint, Buffer.concat([...line, chunk.subarray(0, end)]));
        [line, lineBytes, chunk] = [[], 0, chunk.subarray(end + 1)];
      }
      line.push(chunk);
      lineBytes += chunk.length;
      if (lineBytes > longestStreamedLineBytes) {
        throw new EtcdError('too-large', `etcd at ${exchange.endpoint} sent too many changes at once`);
      }
    }
  }

  close(): void {
    this.#agent.destroy();
  }

  async *#send(exchange: Exchange, headers: Record<string, string>): AsyncGenerator<Buffer> {
    const { endpoint, path, body, signal, timeoutMs } = exchange;
    signal?.throwIfAborted();
    const { ca, cert, key } = this.#tls;
    const options = { method: 'POST', agent: this.#agent, headers, ca, cert, key };
    const outgoing = request(new URL(`/v3/${path}`, endpoint), options);
    let isConnected = false;
    outgoing.once('socket', (socket) => {
      isConnected = outgoing.reusedSocket;
      if (!isConnected) socket.once('secureConnect', () => (isConnected = true));
    });
    let lateness: string | undefined;
    const giveUp = (): void => void outgoing.destroy(new Error('given up'));
    const onTimeout = (): void => {
      lateness = `no answer within ${timeoutMs} ms`;
      giveUp();
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, timeoutMs);
    signal?.addEventListener('abort', giveUp);
    try {
      yield* await new Promise<IncomingMessage>((resolve, reject) => {
        outgoing.on('response', resolve).on('error', reject).end(JSON.stringify(body));
      });
    } catch (error) {
      signal?.throwIfAborted();
      const message = `cannot reach etcd at ${endpoint} (${lateness ?? messageOf(error)})`;
      throw new EtcdError(isConnected ? 'unavailable' : 'unreachable', message, error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
    }
  }
}

/** A stream wraps its error, and names the code in one of two ways. */
const errorSchema = v.union([
  v.object({ code: v.number(), message: v.string() }),
  v.pipe(
    v.object({
      error: v.object({ code: v.optional(v.number()), grpc_code: v.optional(v.number()), message: v.string() }),
    }),
    v.transform(({ error }) => ({ code: error.grpc_code ?? error.code, message: error.message })),
  ),
]);

/** The HTTP status varies between builds, so only the body counts. */
function parseAnswer(endpoint: string, bytes: Buffer): unknown {
  let answer: unknown;
  try {
    answer = JSON.parse(bytes.toString());
  } catch (error) {
    throw new EtcdError('unavailable', `etcd at ${endpoint} did not answer in JSON`, error);
  }
  const refusal = v.safeParse(errorSchema, answer);
  if (!refusal.success) return answer;
  const { code, message } = refusal.output;
  throw new EtcdError(classify(code, message), `etcd at ${endpoint} answered: ${message.replace('etcdserver: ', '')}`);
}

const grpcCodes = { cancelled: 1, unknown: 2, deadlineExceeded: 4, outOfRange: 11, internal: 13, unavailable: 14 };

function classify(code: number | undefined, message: string): EtcdFailure {
  if (message.includes('not supported for learner')) return 'unreachable';
  if (message.includes('database space exceeded')) return 'no-space';
  if (code === grpcCodes.outOfRange) return 'no-such-revision';
  return Object.values(grpcCodes).includes(code ?? grpcCodes.unknown) ? 'unavailable' : 'refused';
}
