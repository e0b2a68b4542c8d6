import { addAbortSignal, type Duplex, type Readable } from 'node:stream';
import { inspect } from 'node:util';
import type { Clock } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { messageOf, systemCodeOf } from '@roost/shared/errors';
import Docker from 'dockerode';
import { DriverUnavailable } from '../driver.ts';
import type { Endpoint } from './endpoint.ts';
import { Gate } from './gate.ts';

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
  /** How long a stream that should end by itself may be silent. */
  readonly quietMs?: number;
  /** It waits for its turn among others of its kind, and its deadline runs from then. */
  readonly isCostly?: boolean;
  /** It asks whether the engine is there, so its caller deals with a silence. */
  readonly isProbe?: boolean;
}

/** What came of a request: an answer of any kind, none that is of use, or nothing since the caller or socket went. */
export type Outcome = 'served' | 'cut' | EngineStall;

export interface EngineWatcher {
  /** A connection was refused, or broke. */
  onBreak(): void;
  /** Gives the function to call when the request is over. */
  onRequest(name: string): (outcome: Outcome) => void;
}

/** The engine took a request, and could not serve it for a fault of its own. */
export class EngineStall extends DriverUnavailable {}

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
/** What Docker says when containerd, which runs its containers, is down or going down. */
const lostRuntime =
  /rpc error: code = Unavailable|transport: Error while dialing|transport is closing|client connection is closing/i;

/**
 * Requests to one engine, each with a deadline. They go to dockerode's modem and not through its methods, which
 * variously ignore an abort signal, buffer whole logs, drop warnings and copy a container's environment into the URL.
 */
export class Engine {
  readonly name: string;
  readonly #docker: Docker;
  readonly #clock: Clock;
  readonly #gate: Gate;
  readonly #watcher: EngineWatcher | undefined;

  constructor(endpoint: Endpoint, apiVersion: string | undefined, clock: Clock, watcher?: EngineWatcher) {
    this.name = endpoint.name;
    const options = { ...endpoint.options, agent: unprintable(endpoint.options.agent), timeout: undefined };
    this.#docker = new Docker({ ...options, version: apiVersion && `v${apiVersion}` });
    this.#clock = clock;
    this.#gate = new Gate(clock);
    this.#watcher = watcher;
  }

  async call<Answer>(request: EngineRequest, signal: AbortSignal): Promise<Answer> {
    const dial = (): Promise<Answer> => this.#dial<Answer>(request, 'json', signal);
    return request.isCostly ? this.#gate.pass(dial, signal) : dial();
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
    return this.#read(addAbortSignal(signal, await this.#dial<Readable>(request, 'stream', signal)), request, signal);
  }

  /** Resolves with the connection itself, once the engine has switched it to a raw stream in both directions. */
  async hijack(request: EngineRequest, signal: AbortSignal): Promise<Duplex> {
    return addAbortSignal(signal, await this.#dial<Duplex>(request, 'socket', signal));
  }

  async *#read(body: Readable, request: EngineRequest, signal: AbortSignal): AsyncGenerator<Buffer> {
    const { quietMs } = request;
    const watch = (): (() => void) | undefined =>
      quietMs ? this.#clock.after(quietMs, () => body.destroy(this.#overdue(request, quietMs))) : undefined;
    let cancel = watch();
    try {
      for await (const chunk of body) {
        // The time that a slow reader takes is not the engine's.
        cancel?.();
        yield chunk;
        cancel = watch();
      }
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof EngineStall ? error : this.#silence('broke off its answer', error);
    } finally {
      cancel?.();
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
    const finish = request.isProbe ? undefined : this.#watcher?.onRequest(nameOf(request));
    const onAbort = (): void => giveUp(signal.reason);
    signal.addEventListener('abort', onAbort);
    const cancel = this.#clock.after(deadlineMs, () => giveUp(this.#overdue(request, deadlineMs)));
    const options = { _query: query ?? {}, _body: body ?? {} };
    this.#docker.modem.dial(
      {
        method,
        path: query ? `${path}?` : path,
        options,
        // An engine that is shutting down still answers on old connections, and its tasks would seem to have crashed.
        headers: { Connection: 'close' },
        file: archive,
        authconfig: auth,
        isStream: kind !== 'json',
        ...(kind === 'socket' && { hijack: true, openStdin: true }),
        statusCodes: goodStatuses,
        abortSignal: unprintable(hangUp.signal),
      },
      (error, answer) => {
        if (!error) resolve(answer as Answer);
        else if (!hangUp.signal.aborted) reject(this.#explain(error, request));
      },
    );
    promise.then(
      () => finish?.('served'),
      (error: unknown) => finish?.(outcomeOf(error)),
    );
    return promise.finally(() => {
      cancel();
      signal.removeEventListener('abort', onAbort);
    });
  }

  #explain(error: Error, request: EngineRequest): Error {
    if ('statusCode' in error && typeof error.statusCode === 'number') {
      const message = error.message.replace(/^\(HTTP code \d+\) \w+ - /, '').trim();
      // A proxy answers 502 to 504 for an engine that is gone. For an image, those are the registry's.
      const isGone = request.path.startsWith('/containers/') && error.statusCode >= 502;
      if (!isGone && !lostRuntime.test(message)) return new EngineRefusal(error.statusCode, message);
      return new EngineStall(`Docker at ${this.name} cannot serve ${nameOf(request)}: ${message.slice(0, 300)}`);
    }
    const code = systemCodeOf(error);
    if (code === 'EACCES')
      return this.#silence('refuses this user; run the agent as root or in the docker group', error);
    if (code === 'ENOENT' || code === 'ECONNREFUSED') return this.#silence('is not running', error);
    return this.#silence(`cannot be reached (${messageOf(error)})`, error);
  }

  #overdue(request: EngineRequest, waitedMs: number): EngineStall {
    const what = request.isProbe && request.path !== '/events' ? '' : ` ${nameOf(request)}`;
    return new EngineStall(`Docker at ${this.name} did not answer${what} within ${formatDuration(waitedMs)}.`);
  }

  #silence(what: string, cause?: unknown): DriverUnavailable {
    this.#watcher?.onBreak();
    return new DriverUnavailable(`Docker at ${this.name} ${what}.`, { cause });
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is EngineRefusal {
  return error instanceof EngineRefusal && statuses.includes(error.status);
}

/**
 * The modem prints each request's options to any depth, for a debug log that is off. Through an agent or a signal that
 * reaches every open socket, and would cost a hundred times the request itself.
 */
function unprintable<T extends object>(option: T): T {
  return Object.assign(option, { [inspect.custom]: () => '' });
}

function nameOf({ method = 'GET', path }: EngineRequest): string {
  return `${method} ${path.replace(/\b([\da-f]{12})[\da-f]{52}\b/, '$1')}`;
}

function outcomeOf(error: unknown): Outcome {
  if (error instanceof EngineStall) return error;
  return error instanceof EngineRefusal ? 'served' : 'cut';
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
