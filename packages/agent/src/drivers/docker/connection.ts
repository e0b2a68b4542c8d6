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
import { heldAllocationOf, ownTaskOf } from './labels.ts';
import { openSession, probeDeadlineMs, type Session } from './session.ts';
import { jsonLines } from './streams.ts';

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
}

/** The net under the events, which the engine may drop, and the way that a hung engine is found. */
const sweepIntervalMs = 60_000;
const firstRetryMs = 100;
const longestRetryMs = 5000;
const longestRetryWhileAbsentMs = 30_000;
const notFound = 'Docker was not found. Install Docker or Podman, or set DOCKER_HOST.';

const eventSchema = v.object({ Actor: v.object({ Attributes: stringMap }) });

/** Keeps a session with the engine, passes on its events, and makes a new one when it ends. */
export class Connection {
  readonly #options: ConnectionOptions;
  #listener: EngineListener | undefined;
  #current: { readonly session: Promise<Session>; readonly end: AbortController } | undefined;
  #cancelTimer: (() => void) | undefined;
  #endpointName: string | undefined;
  /** Since the engine last passed a sweep, so that one that keeps hanging up is not asked in a tight loop. */
  #retries = 0;
  #fingerprint: DriverFingerprint = {
    status: { isDetected: false, isHealthy: false, description: notFound },
    attributes: {},
  };

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  get fingerprint(): DriverFingerprint {
    return this.#fingerprint;
  }

  async open(listener: EngineListener): Promise<void> {
    this.#listener = listener;
    await Promise.allSettled([this.session()]);
  }

  close(): void {
    this.#listener = undefined;
    this.#cancelTimer?.();
    this.#current?.end.abort();
    this.#current = undefined;
  }

  /** Connects on demand, so that no caller waits out the backoff for an engine that is back. */
  session(): Promise<Session> {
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
      void this.#relayEvents(session, end);
      this.#sweepLater(session, end);
      this.#publish(session.fingerprint);
      this.#listener?.onTaskChange();
      return session;
    } catch (error) {
      const { status, attributes } = this.#fingerprint;
      const isDetected = status.isDetected || endpoints.some(({ options }) => existsSync(options.socketPath ?? ''));
      // The attributes stay, so that an outage does not make the node fail a job's constraints.
      if (!end.signal.aborted)
        this.#publish({ status: { isDetected, isHealthy: false, description: messageOf(error) }, attributes });
      this.#drop(end);
      throw new DriverUnavailable(messageOf(error), { cause: error });
    }
  }

  async #firstToAnswer(endpoints: readonly Endpoint[], end: AbortController): Promise<Session> {
    let isOpen = false;
    const onSilence = (): void => {
      if (isOpen) this.#drop(end);
    };
    const errors: unknown[] = [];
    // With Docker and Podman on one host, an outage of ours must not start every task again on the other.
    const chosen = endpoints.filter(({ name }) => this.#endpointName === undefined || name === this.#endpointName);
    for (const endpoint of chosen) {
      try {
        const session = await openSession(endpoint, { ...this.#options, onSilence }, end.signal);
        this.#endpointName = endpoint.name;
        isOpen = true;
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

  #sweepLater(session: Session, end: AbortController): void {
    this.#cancelTimer = this.#options.clock.after(sweepIntervalMs, () => {
      this.#sweepLater(session, end);
      session.engine.call({ path: '/_ping', deadlineMs: probeDeadlineMs }, end.signal).then(
        () => {
          this.#retries = 0;
          this.#listener?.onTaskChange();
        },
        () => this.#drop(end),
      );
    });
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

  #publish(fingerprint: DriverFingerprint): void {
    if (isDeepStrictEqual(fingerprint, this.#fingerprint)) return;
    this.#fingerprint = fingerprint;
    const { isHealthy, description } = fingerprint.status;
    this.#options.log[isHealthy ? 'info' : 'warn']({ driver: 'docker' }, description);
    this.#listener?.onFingerprintChange();
  }
}
