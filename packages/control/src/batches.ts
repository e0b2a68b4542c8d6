import type { Clock } from '@roost/shared/clock';
import { Allowance } from './gateway/allowance.ts';
import type { Transaction } from './transaction.ts';

type Command = (transaction: Transaction) => void;

interface Waiting {
  readonly command: Command;
  follow(outcome: Promise<void>): void;
}

/** In milliseconds of work. The rest of the time is for reads, the disk and the sockets. */
const workRate = { burst: 5, perSecond: 400 };
/** One slow batch must not hold the next up for long. */
const mostChargedMs = 50;
/** So many run at once, however busy the server: the agents' sockets then hold what it cannot take yet. */
export const maxBatchSize = 128;

/**
 * Runs commands in their order, and at once while the server has time to spare. When it has not, they wait a moment
 * and share one transaction, so that the scheduling which follows from them is done once.
 */
export class Batches {
  readonly #clock: Clock;
  readonly #execute: (command: Command) => Promise<void>;
  readonly #allowance: Allowance;
  #waiting: Waiting[] = [];
  #cancelWait: (() => void) | undefined;

  constructor(clock: Clock, execute: (command: Command) => Promise<void>) {
    this.#clock = clock;
    this.#execute = execute;
    this.#allowance = new Allowance(clock, workRate);
  }

  /** A command may run twice, the first time in a transaction that is taken back. */
  execute(command: Command): Promise<void> {
    return new Promise((follow) => {
      const size = this.#waiting.push({ command, follow });
      const { waitMs } = this.#allowance;
      if (waitMs === 0 || size >= maxBatchSize) this.flush();
      else this.#cancelWait ??= this.#clock.after(waitMs, () => this.flush());
    });
  }

  flush(): void {
    const batch = this.#waiting;
    this.#waiting = [];
    this.#cancelWait?.();
    this.#cancelWait = undefined;
    if (batch.length === 0) return;
    const [isInDebt, startMs] = [this.#allowance.waitMs > 0, this.#clock.monotonicMs()];
    this.#run(batch);
    if (!isInDebt || batch.length < maxBatchSize)
      this.#allowance.spend(Math.min(this.#clock.monotonicMs() - startMs, mostChargedMs));
  }

  /** One command's refusal must not be the others', so a batch that cannot be decided is run again one by one. */
  #run(batch: readonly Waiting[]): void {
    let isDecided = batch.length === 1;
    const outcome = this.#execute((transaction) => {
      for (const { command } of batch) command(transaction);
      transaction.settle();
      isDecided = true;
    });
    if (!isDecided) outcome.catch(() => {});
    for (const { command, follow } of batch) follow(isDecided ? outcome : this.#execute(command));
  }
}
