import type { AllocationReport } from '@roost/shared/allocation';
import type { Clock } from '@roost/shared/clock';
import type { AgentFrame } from '@roost/shared/protocol';
import { Allowance, type Rate } from './allowance.ts';

/** The frames that end up on disk. */
export type News = Extract<AgentFrame, { type: 'facts' | 'reports' | 'host-report' }>;

/** In bytes. The burst holds the reports of the largest desired set. */
export const newsRate: Rate = { burst: 32 * 1024 * 1024, perSecond: 128 * 1024 };
/** The smallest frame still costs a write. */
const leastCostBytes = 2048;

export interface IntakeParts {
  readonly clock: Clock;
  isOwn(allocationId: string): boolean;
  store(news: News): void;
}

/**
 * Keeps one agent from keeping the disk busy. Each piece of news replaces the last of its kind, so past the agent's
 * allowance only the latest is kept, and stored a little later. The socket is read all the while, and pings answered.
 */
export class Intake {
  readonly #parts: IntakeParts;
  readonly #allowance: Allowance;
  readonly #latest = new Map<News['type'], News>();
  readonly #reports = new Map<string, AllocationReport>();
  #cancelWait: (() => void) | undefined;

  constructor(parts: IntakeParts) {
    this.#parts = parts;
    this.#allowance = new Allowance(parts.clock, newsRate);
  }

  take(news: News): void {
    const { waitMs } = this.#allowance;
    if (waitMs === 0 && !this.#cancelWait) {
      this.#store(news);
      return;
    }
    if (news.type !== 'reports') this.#latest.set(news.type, news);
    else for (const report of news.reports) if (this.#parts.isOwn(report.id)) this.#reports.set(report.id, report);
    this.#cancelWait ??= this.#parts.clock.after(waitMs, () => this.#storeHeld());
  }

  /** What was held is dropped: an agent says everything again when it reconnects. */
  close(): void {
    this.#cancelWait?.();
  }

  #storeHeld(): void {
    this.#cancelWait = undefined;
    const held = [...this.#latest.values()];
    if (this.#reports.size > 0) held.push({ type: 'reports', reports: [...this.#reports.values()] });
    this.#latest.clear();
    this.#reports.clear();
    for (const news of held) this.#store(news);
  }

  #store(news: News): void {
    const parts: readonly object[] = news.type === 'reports' ? news.reports : [news];
    const bytes = parts.reduce((sum, part) => sum + JSON.stringify(part).length, 0);
    this.#allowance.spend(Math.max(leastCostBytes, bytes));
    this.#parts.store(news);
  }
}
