import { backoffMs, type Clock, sleep } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { Cluster } from '../cluster.ts';
import type { Applied } from '../state/changes.ts';
import type { Keyring } from '../variables/keyring.ts';
import { type Alert, alertsOf } from './alerts.ts';
import { deliver } from './deliver.ts';
import { destinationOf } from './webhooks.ts';

export interface NotifierParts {
  readonly cluster: Cluster;
  readonly keyring: Keyring;
  readonly clock: Clock;
  readonly log: Logger;
}

/** A switch that fails takes many nodes along, which should be one message. */
export const gatherMs = 2000;
const attempts = 10;
const maxWaiting = 10_000;

/** Sends the leader's alerts to the webhooks, each at its own pace. */
export class Notifier {
  readonly #parts: NotifierParts;
  readonly #closing = new AbortController();
  /** By webhook, for as long as something is being sent to it. */
  readonly #waiting = new Map<string, Alert[]>();

  constructor(parts: NotifierParts) {
    this.#parts = parts;
    parts.cluster.on('commit', this.#onCommit);
  }

  close(): void {
    this.#parts.cluster.off('commit', this.#onCommit);
    this.#closing.abort();
  }

  readonly #onCommit = (_index: number, changes: readonly Applied[]): void => {
    const webhooks = this.#parts.cluster.state.table('webhooks');
    const alerts = webhooks.size > 0 ? changes.flatMap(alertsOf) : [];
    for (const { name, kinds } of alerts.length > 0 ? webhooks.values() : []) {
      const wanted = alerts.filter(({ kind }) => kinds.includes(kind));
      if (wanted.length === 0) continue;
      const earlier = this.#waiting.get(name);
      this.#waiting.set(name, [...(earlier ?? []), ...wanted].slice(-maxWaiting));
      if (!earlier) void this.#sendAll(name);
    }
  };

  async #sendAll(name: string): Promise<void> {
    const { clock, log } = this.#parts;
    const { signal } = this.#closing;
    while (this.#waiting.get(name)?.length) {
      await Promise.allSettled([sleep(clock, gatherMs, signal)]);
      const alerts = this.#waiting.get(name)?.splice(0) ?? [];
      await this.#send(name, alerts).catch((error) => {
        const reason = signal.aborted ? 'this server has stopped leading' : messageOf(error);
        log.error({ webhook: name, alerts: alerts.length, reason }, 'Gave up on a webhook');
      });
    }
    this.#waiting.delete(name);
  }

  async #send(name: string, alerts: readonly Alert[]): Promise<void> {
    const { cluster, keyring, clock, log } = this.#parts;
    const { signal } = this.#closing;
    for (let attempt = 0; ; attempt++) {
      signal.throwIfAborted();
      const webhook = cluster.state.table('webhooks').get(name);
      try {
        return webhook && (await deliver(destinationOf(webhook, keyring), alerts, signal));
      } catch (error) {
        if (attempt + 1 === attempts || !(error instanceof RoostError && error.code === 'unavailable')) throw error;
        log.warn({ webhook: name, reason: error.message }, 'A webhook failed; trying again');
      }
      await sleep(clock, backoffMs(attempt, 5000, 300_000), signal);
    }
  }
}
