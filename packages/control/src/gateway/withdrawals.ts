import type { Clock } from '@roost/shared/clock';

/** How long a stop waits for an agent that does not confirm what it was told. */
export const maxWithdrawalMs = 2000;

interface Withdrawal<Agent> {
  readonly index: number;
  readonly subjects: ReadonlySet<string>;
  readonly awaited: Set<Agent>;
  readonly ended: Promise<void>;
  end(): void;
}

/** What has been taken out of service, while some agent may still send traffic to it. */
export class Withdrawals<Agent> {
  readonly #clock: Clock;
  readonly #pending = new Set<Withdrawal<Agent>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Lasts until each of the agents has confirmed the index, or the time is up. */
  begin(index: number, subjects: ReadonlySet<string>, agents: Iterable<Agent>): void {
    const awaited = new Set(agents);
    if (subjects.size === 0 || awaited.size === 0) return;
    let release = (): void => {};
    const ended = new Promise<void>((resolve) => {
      release = resolve;
    });
    const end = (): void => {
      cancelDeadline();
      this.#pending.delete(withdrawal);
      release();
    };
    const withdrawal = { index, subjects, awaited, ended, end };
    const cancelDeadline = this.#clock.after(maxWithdrawalMs, end);
    this.#pending.add(withdrawal);
  }

  confirm(agent: Agent, index: number): void {
    for (const withdrawal of this.#pending) {
      if (index >= withdrawal.index) withdrawal.awaited.delete(agent);
      if (withdrawal.awaited.size === 0) withdrawal.end();
    }
  }

  async whenEnded(subjects: readonly string[]): Promise<void> {
    const pending = [...this.#pending].filter((each) => subjects.some((subject) => each.subjects.has(subject)));
    await Promise.all(pending.map(({ ended }) => ended));
  }
}
