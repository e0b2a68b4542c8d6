import { addAbortSignal, type Duplex, type Readable } from 'node:stream';
import type { Clock } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { messageOf, systemCodeOf } from '@roost/shared/errors';
import Docker from 'dockerode';
import { DriverUnavailable } from '../driver.ts';
import type { Endpoint } from './endpoint.ts';

export interface EngineRequest {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | object>>;
  readonly body?: object;
  /** A tar file, in place of a JSON body. */
  readonly archive?: Buffer | Readable;
  readonly auth?: object;
  /** For the whole answer, or for the head of a stream. */
  readonly deadlineMs?: number;
}

/** The engine answered, and said no. */
export class EngineRefusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const defaultDeadlineMs = 60_000;
/** 304 is "already started" or "already stopped". */
const goodStatuses = { 200: true, 201: true, 204: true, 304: true };

/**
 * Requests to one engine, each with a deadline. They go to dockerode's modem and not through its methods, which
 * variously ignore an abort signal, buffer whole logs, drop warnings and copy a container's environment into the URL.
 */
export class Engine {
  readonly name: string;
  readonly #docker: Docker;
  readonly #clock: Clock;
  readonly #onSilence: () => void;

  constructor(endpoint: Endpoint, apiVersion: string | undefined, clock: Clock, onSilence: () => void) {
    this.name = endpoint.name;
    this.#docker = new Docker({ ...endpoint.options, version: apiVersion && `v${apiVersion}`, timeout: undefined });
    this.#clock = clock;
    this.#onSilence = onSilence;
  }

  async call<Answer>(request: EngineRequest, signal: AbortSignal): Promise<Answer> {
    return this.#dial<Answer>(request, 'json', signal);
  }

  /** Like `call`, but a 404 gives nothing. */
  async find<Answer>(request: EngineRequest, signal: AbortSignal): Promise<Answer | undefined> {
    try {
      return await this.call<Answer>(request, signal);
    } catch (error) {
      if (isRefusal(error, 404)) return undefined;
      throw error;
    }
  }

  /** Resolves once the engine has accepted the request. The body must then be read, or the signal aborted. */
  async stream(request: EngineRequest, signal: AbortSignal): Promise<AsyncIterable<Buffer>> {
    return this.#read(addAbortSignal(signal, await this.#dial<Readable>(request, 'stream', signal)), signal);
  }

  /** Resolves with the connection itself, once the engine has switched it to a raw stream in both directions. */
  async hijack(request: EngineRequest, signal: AbortSignal): Promise<Duplex> {
    return addAbortSignal(signal, await this.#dial<Duplex>(request, 'socket', signal));
  }

  async *#read(body: Readable, signal: AbortSignal): AsyncGenerator<Buffer> {
    try {
      yield* body;
    } catch (error) {
      signal.throwIfAborted();
      throw this.#silence('broke off its answer', error);
    }
  }

  #dial<Answer>(request: EngineRequest, kind: 'json' | 'stream' | 'socket', signal: AbortSignal): Promise<Answer> {
    signal.throwIfAborted();
    const { method = 'GET', path, query, body, archive, auth, deadlineMs = defaultDeadlineMs } = request;
    const hangUp = new AbortController();
    const { promise, resolve, reject } = deferred<Answer>();
    const giveUp = (reason: unknown): void => {
      reject(reason);
      hangUp.abort();
    };
    const onAbort = (): void => giveUp(signal.reason);
    signal.addEventListener('abort', onAbort);
    const cancel = this.#clock.after(deadlineMs, () =>
      giveUp(this.#silence(`did not answer within ${formatDuration(deadlineMs)}`)),
    );
    const options = { _query: query ?? {}, _body: body ?? {} };
    this.#docker.modem.dial(
      {
        method,
        path: query ? `${path}?` : path,
        options,
        file: archive,
        authconfig: auth,
        isStream: kind !== 'json',
        ...(kind === 'socket' && { hijack: true, openStdin: true }),
        statusCodes: goodStatuses,
        abortSignal: hangUp.signal,
      },
      (error, answer) => {
        if (!error) resolve(answer as Answer);
        else if (!hangUp.signal.aborted) reject(this.#explain(error));
      },
    );
    return promise.finally(() => {
      cancel();
      signal.removeEventListener('abort', onAbort);
    });
  }

  #explain(error: Error): Error {
    if ('statusCode' in error && typeof error.statusCode === 'number') {
      return new EngineRefusal(error.statusCode, error.message.replace(/^\(HTTP code \d+\) \w+ - /, '').trim());
    }
    const code = systemCodeOf(error);
    if (code === 'EACCES')
      return this.#silence('refuses this user; run the agent as root or in the docker group', error);
    if (code === 'ENOENT' || code === 'ECONNREFUSED') return this.#silence('is not running', error);
    return this.#silence(`cannot be reached (${messageOf(error)})`, error);
  }

  #silence(what: string, cause?: unknown): DriverUnavailable {
    this.#onSilence();
    return new DriverUnavailable(`Docker at ${this.name} ${what}.`, { cause });
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is EngineRefusal {
  return error instanceof EngineRefusal && statuses.includes(error.status);
}

interface Deferred<T> {
  readonly promise: Promise<T>;
  resolve(value: T): void;
  reject(reason: unknown): void;
}

function deferred<T>(): Deferred<T> {
  let settlers: Omit<Deferred<T>, 'promise'> = { resolve(): void {}, reject(): void {} };
  const promise = new Promise<T>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  return { promise, ...settlers };
}
