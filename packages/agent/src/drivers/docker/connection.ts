import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { backoffMs, type Clock } from '@roost/shared/clock';
import { stringMap } from '@roost/shared/data';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import * as v from 'valibot';
import { type DriverFingerprint, type DriverListener, DriverUnavailable } from '../driver.ts';
import { type Endpoint, findEndpoints } from './endpoint.ts';
import { EngineStall, type EngineWatcher, type Outcome } from './engine.ts';
import { heldAllocationOf, ownTaskOf } from './labels.ts';
import { openSession, type Session } from './session.ts';
import { Stalls } from './stalls.ts';
import { jsonLines } from './streams.ts';
import { unlessAborted } from './unless-aborted.ts';

export interface ConnectionOptions {
  readonly nodeId: string;
  /** As in DOCKER_HOST. By default that variable, and then the usual sockets of Docker and Podman. */
  readonly host?: string;
  readonly clock: Clock;
  readonly log: Logger;
}

export interface EngineListener extends DriverListener {
  /** Something happened to the container that holds this allocation's network. */
  onHolderChange(allocationId: string): void;
  /** It is time to look for changes that no event told of. */
  onSweep(): void;
}

/** The net under the events, which the engine may drop, and the way that a hung engine is found. */
const sweepIntervalMs = 60_000;
/** A request that takes this long raises the question whether the engine is there at all. */
const suspicionMs = 5000;
/** The agent's other tasks and its heartbeat wait no longer than this for the first look at the engine. */
const openingMs = 3000;
const firstRetryMs = 100;
const longestRetryMs = 5000;
const longestRetryWhileAbsentMs = 30_000;
const notFound = 'Docker was not found. Install Docker or Podman, or set DOCKER_HOST.';

const eventSchema = v.object({ Actor: v.object({ Attributes: stringMap }) });

/** Keeps a session with the engine, passes on its events, and makes a new one when it ends. */
export class Connection {
  readonly #options: ConnectionOptions;
  readonly #stalls: Stalls;
  readonly #ends = new WeakMap<Session, AbortController>();
  #listener: EngineListener | undefined;
  #current: { readonly session: Promise<Session>; readonly end: AbortController } | undefined;
  #cancelTimer: (() => void) | undefined;
  #endpointName: string | undefined;
  #checking: Promise<void> | undefined;
  /** Since the engine last passed a sweep, so that one that keeps hanging up is not asked in a tight loop. */
  #retries = 0;
  /** Of the engine as a whole, before any stall is counted. */
  #contact: DriverFingerprint = {
    status: { isDetected: false, isHealthy: false, description: notFound },
    attributes: {},
  };
  #fingerprint = this.#contact;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.#stalls = new Stalls(options.clock, () => this.#publish(this.#contact));
  }

  get fingerprint(): DriverFingerprint {
    return this.#fingerprint;
  }

  async open(listener: EngineListener): Promise<void> {
    this.#listener = listener;
    const late = new AbortController();
    const cancel = this.#options.clock.after(openingMs, () => {
      this.#publishOutage('Docker has not answered yet.', true);
      late.abort();
    });
    await Promise.allSettled([this.session(late.signal)]);
    cancel();
  }

  close(): void {
    this.#listener = undefined;
    this.#stalls.clear();
    this.#cancelTimer?.();
    this.#current?.end.abort();
    this.#current = undefined;
  }

  /** Connects on demand, so that no caller waits out the backoff for an engine that is back. */
  session(signal?: AbortSignal): Promise<Session> {
    return signal ? unlessAborted(this.#session(), signal) : this.#session();
  }

  /** Asks the engine whether the session still holds. One that has restarted unnoticed gets a new session. */
  isCurrent(session: Session, signal: AbortSignal): Promise<boolean> {
    return unlessAborted(this.#check(session), signal);
  }

  #session(): Promise<Session> {
    if (!this.#listener) return Promise.reject(new DriverUnavailable('The docker driver is closed.'));
    if (!this.#current) {
      const end = new AbortController();
      setMaxListeners(0, end.signal);
      this.#cancelTimer?.();
      // Deferred by a tick, so that even a failure on its first line finds #current set.
      this.#current = { end, session: Promise.resolve().then(() => this.#connect(end)) };
    }
    return this.#current.session;
  }

  async #connect(end: AbortController): Promise<Session> {
    let endpoints: Endpoint[] = [];
    try {
      endpoints = findEndpoints(this.#options.host, process.env);
      const session = await this.#firstToAnswer(endpoints, end);
      end.signal.throwIfAborted();
      this.#ends.set(session, end);
      void this.#relayEvents(session, end);
      this.#sweepLater(session);
      this.#publish(session.fingerprint);
      this.#listener?.onTaskChange();
      return session;
    } catch (error) {
      const hasSocket = endpoints.some(({ options }) => existsSync(options.socketPath ?? ''));
      if (!end.signal.aborted) this.#publishOutage(messageOf(error), hasSocket);
      this.#drop(end);
      throw new DriverUnavailable(messageOf(error), { cause: error });
    }
  }

  async #firstToAnswer(endpoints: readonly Endpoint[], end: AbortController): Promise<Session> {
    let session: Session | undefined;
    const watcher: EngineWatcher = {
      onBreak: () => session && this.#drop(end),
      onRequest: (name) => this.#follow(name, () => session && !end.signal.aborted && this.#check(session)),
    };
    const errors: unknown[] = [];
    // With Docker and Podman on one host, an outage of ours must not start every task again on the other.
    const chosen = endpoints.filter(({ name }) => this.#endpointName === undefined || name === this.#endpointName);
    for (const endpoint of chosen) {
      try {
        session = await openSession(endpoint, { ...this.#options, watcher }, end.signal);
        this.#endpointName = endpoint.name;
        return session;
      } catch (error) {
        errors.push(error);
      }
    }
    throw errors[0] ?? new Error(this.#endpointName ? `Docker at ${this.#endpointName} is not running.` : notFound);
  }

  async #relayEvents(session: Session, end: AbortController): Promise<void> {
    try {
      for await (const event of jsonLines(session.events, eventSchema)) {
        const task = ownTaskOf(event.Actor.Attributes, this.#options.nodeId);
        if (task) this.#listener?.onTaskChange(task);
        const allocationId = heldAllocationOf(event.Actor.Attributes, this.#options.nodeId);
        if (allocationId) this.#listener?.onHolderChange(allocationId);
      }
    } catch (error) {
      this.#options.log.debug(`Docker's events ended: ${messageOf(error)}`);
    }
    this.#drop(end);
  }

  #follow(request: string, onSuspicion: () => void): (outcome: Outcome) => void {
    const cancel = this.#options.clock.after(suspicionMs, onSuspicion);
    this.#stalls.begin(request);
    return (outcome) => {
      cancel();
      this.#stalls.end(request);
      if (outcome === 'served') this.#stalls.forget(request);
      else if (outcome !== 'cut' && this.#listener && this.#contact.status.isHealthy)
        this.#stalls.note(request, outcome.message);
    };
  }

  #sweepLater(session: Session): void {
    this.#cancelTimer = this.#options.clock.after(sweepIntervalMs, async () => {
      this.#sweepLater(session);
      if (!(await this.#check(session))) return;
      this.#retries = 0;
      this.#listener?.onSweep();
    });
  }

  /** One question at a time, however many ask, so that a busy engine is not made busier. Never rejects. */
  async #check(session: Session): Promise<boolean> {
    const end = this.#ends.get(session);
    if (!end || end.signal.aborted) return false;
    this.#checking ??= this.#ask(session, end).finally(() => {
      this.#checking = undefined;
    });
    await this.#checking;
    return !end.signal.aborted;
  }

  async #ask(session: Session, end: AbortController): Promise<void> {
    try {
      const startedAtMs = await session.askEngineStart(end.signal);
      if (startedAtMs === session.engineStartedAtMs) return;
      // An engine that names another time whenever it is asked tells nothing by it.
      if (startedAtMs !== (await session.askEngineStart(end.signal))) return;
    } catch (error) {
      if (error instanceof EngineStall) this.#publishOutage(error.message, true);
    }
    this.#drop(end);
  }

  /** Leaves the fingerprint alone: a closed connection is no outage until a new one fails too. */
  #drop(end: AbortController): void {
    if (this.#current?.end !== end) return;
    this.#current = undefined;
    end.abort();
    this.#cancelTimer?.();
    const longestMs = this.#fingerprint.status.isDetected ? longestRetryMs : longestRetryWhileAbsentMs;
    const delayMs = backoffMs(this.#retries++, firstRetryMs, longestMs);
    this.#cancelTimer = this.#options.clock.after(delayMs, () => void Promise.allSettled([this.session()]));
  }

  /** The attributes stay, so that an outage does not make the node fail a job's constraints. */
  #publishOutage(description: string, isFound: boolean): void {
    const { status, attributes } = this.#contact;
    this.#stalls.clear();
    this.#publish({ status: { isDetected: status.isDetected || isFound, isHealthy: false, description }, attributes });
  }

  #publish(contact: DriverFingerprint): void {
    this.#contact = contact;
    const stall = this.#stalls.description;
    const fingerprint = stall
      ? { ...contact, status: { ...contact.status, isHealthy: false, description: stall } }
      : contact;
    if (isDeepStrictEqual(fingerprint, this.#fingerprint)) return;
    this.#fingerprint = fingerprint;
    const { isHealthy, description } = fingerprint.status;
    this.#options.log[isHealthy ? 'info' : 'warn']({ driver: 'docker' }, description);
    this.#listener?.onFingerprintChange();
  }
}
