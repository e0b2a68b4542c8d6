import { type Clock, sleep } from '@roost/shared/clock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { addressesOf, hasMoved, isOwnAddress } from '../listener/addresses.ts';
import type { Host } from './host.ts';

const retryDelayMs = 5000;

/** The other servers and etcd know a server by its address, so it starts over in place when the host has a new one. */
export class AddressWatch {
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #startOver: (port: number) => Promise<unknown>;
  readonly #closing = new AbortController();
  #moving: Promise<void> | undefined;
  #wasBound = true;

  constructor(clock: Clock, log: Logger, startOver: (port: number) => Promise<unknown>) {
    this.#clock = clock;
    this.#log = log;
    this.#startOver = startOver;
  }

  look({ plan, port }: Host): void {
    if (this.#moving || this.#closing.signal.aborted) return;
    const { bind, advertise, addresses, isDev } = plan;
    const isBound = isOwnAddress(bind);
    if (this.#wasBound && !isBound) {
      const hint = 'Start the server with its new address in --bind, or with 0.0.0.0, which follows any change.';
      this.#log.error({ hint }, `This host no longer has the address ${bind}, so nobody can reach this server`);
    }
    this.#wasBound = isBound;
    const address = addressesOf(bind, advertise, isDev).public;
    if (!hasMoved(addresses.public, address)) return;
    const hint = `An agent that knows only the old address needs --server ${address}:${port}, and no token.`;
    this.#log.warn({ hint }, `This server moves from ${addresses.public} to ${address}`);
    this.#moving = this.#move(port).finally(() => {
      this.#moving = undefined;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#moving;
  }

  async #move(port: number): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      try {
        await this.#startOver(port);
        return;
      } catch (error) {
        this.#log.error({ reason: messageOf(error) }, 'Cannot start at the new address; trying again');
        await sleep(this.#clock, retryDelayMs, signal).catch(() => {});
      }
    }
  }
}
