import type { Clock } from '@roost/shared/clock';
import type { FrontendEntry, NodeEntry, ServiceInstance } from '@roost/shared/lookup';
import type { Lookups, Watch } from '../lookups/lookups.ts';

type Kind = 'instances' | 'nodes' | 'frontends';

/** A DNS client gives up after about 5 s. */
const firstAnswerDeadlineMs = 2000;

/**
 * The cluster's instances and nodes. Each list is watched from the first question about it, and whole, so that a name
 * that nobody has asked for yet still has an answer when the server is out of reach.
 */
export class Directory {
  /** Rises with each change, and from one run of the agent to the next. */
  index: number;
  readonly #lookups: Lookups;
  readonly #clock: Clock;
  readonly #watches = new Map<Kind, Watch>();
  readonly #waiting = new Set<() => void>();
  #frontends: Promise<Watch> | undefined;

  constructor(lookups: Lookups, clock: Clock) {
    this.#lookups = lookups;
    this.#clock = clock;
    this.index = clock.nowMs();
  }

  /** Like `nodes`, it throws if neither the server nor the cache has ever answered. */
  async instances(): Promise<readonly ServiceInstance[]> {
    const { answer } = await this.#answered('instances');
    if (answer?.kind === 'instances') return answer.instances;
    throw new Error('This agent has not heard of the services from a server yet.');
  }

  async nodes(): Promise<readonly NodeEntry[]> {
    const { answer } = await this.#answered('nodes');
    if (answer?.kind === 'nodes') return answer.nodes;
    throw new Error('This agent has not heard of the nodes from a server yet.');
  }

  /** A pod tries every name in the cluster's domain first, so with no answer there are none, and it waits only once. */
  async frontends(): Promise<readonly FrontendEntry[]> {
    this.#frontends ??= this.#answered('frontends');
    const { answer } = await this.#frontends;
    return answer?.kind === 'frontends' ? answer.frontends : [];
  }

  /** Resolves when the claim holds, the time is up, or the signal aborts. */
  until(isDone: () => boolean, waitMs: number, signal?: AbortSignal): Promise<void> {
    if (isDone()) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = (): void => {
        cancel();
        this.#waiting.delete(check);
        signal?.removeEventListener('abort', finish);
        resolve();
      };
      const check = (): void => (isDone() ? finish() : undefined);
      const cancel = this.#clock.after(waitMs, finish);
      this.#waiting.add(check);
      signal?.addEventListener('abort', finish);
    });
  }

  close(): void {
    for (const watch of this.#watches.values()) watch.stop();
  }

  async #answered(kind: Kind): Promise<Watch> {
    const watch = this.#watches.get(kind) ?? this.#lookups.watch({ kind }, () => this.#onChange());
    this.#watches.set(kind, watch);
    await this.until(() => watch.answer !== undefined, firstAnswerDeadlineMs);
    return watch;
  }

  #onChange(): void {
    this.index = Math.max(this.index + 1, this.#clock.nowMs());
    for (const check of this.#waiting) check();
  }
}
