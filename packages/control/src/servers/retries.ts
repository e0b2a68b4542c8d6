import { backoffMs, systemClock } from '@roost/shared/clock';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { counted } from '@roost/shared/words';
import { Pause } from './pause.ts';
import type { JoinSettings } from './settings.ts';

const soonMs = 250;
const longestDefaultMs = 5000;

/** Paces the attempts to find a cluster, and says why each fails. */
export class Retries {
  readonly #join: JoinSettings;
  readonly #log: Logger;
  readonly #stop: AbortSignal;
  readonly #pause = new Pause(systemClock);
  #failures = 0;
  #lastReason = '';

  constructor(join: JoinSettings, log: Logger, stop: AbortSignal) {
    this.#join = join;
    this.#log = log;
    this.#stop = stop;
  }

  /** An attempt that reached another server has not failed, and is repeated soon. Throws when none are left. */
  async wait(reason: string, hasCompany = false): Promise<void> {
    this.#stop.throwIfAborted();
    const { maxRetries = 0, retryIntervalMs = backoffMs(this.#failures, soonMs, longestDefaultMs) } = this.#join;
    if (!hasCompany) this.#failures += 1;
    if (maxRetries > 0 && this.#failures > maxRetries) {
      throw new RoostError(
        'unavailable',
        `Gave up joining after ${counted(maxRetries, 'retry', 'retries')}: ${reason}.`,
        {
          hint: 'Check the addresses, and that those servers are running. Without retry_max, it never gives up.',
        },
      );
    }
    if (reason !== this.#lastReason) this.#log.warn({ reason }, 'Cannot join a cluster yet; trying again');
    this.#lastReason = reason;
    await this.#pause.wait(hasCompany ? soonMs : retryIntervalMs, this.#stop);
    this.#stop.throwIfAborted();
  }

  hurry(): void {
    this.#pause.cutShort();
  }
}
