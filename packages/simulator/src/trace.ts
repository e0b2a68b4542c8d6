import { AssertionError } from 'node:assert';
import { messageOf } from '@roost/shared/errors';
import type { Timeline } from './timeline.ts';

export interface Violation {
  /** The promise that was broken, in the same words whatever the seed. */
  readonly invariant: string;
  readonly detail: string;
}

/** `story` is what an operator would see. `everything` adds each frame and each line of the logs. */
export type Depth = 'nothing' | 'story' | 'everything';

/** What happened in one run, how often, and the first thing that went wrong. */
export class Trace {
  readonly lines: string[] = [];
  readonly counts = new Map<string, number>();
  violation: Violation | undefined;
  readonly #timeline: Timeline;
  readonly #depth: Depth;

  constructor(timeline: Timeline, depth: Depth) {
    this.#timeline = timeline;
    this.#depth = depth;
  }

  count(what: string): void {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
  }

  tell(words: string): void {
    if (this.#depth === 'nothing' || this.violation) return;
    this.lines.push(`${(this.#timeline.nowMs / 1000).toFixed(3).padStart(9)} s  ${words}`);
  }

  outcome(what: string, subject: string): void {
    this.count(`outcome: ${what}`);
    this.tell(`  ${subject}: ${what}`);
  }

  detail(words: () => string): void {
    if (this.#depth === 'everything') this.tell(`    ${words()}`);
  }

  /** Ends the run. */
  fail(invariant: string, detail: string): void {
    this.violation ??= { invariant, detail };
    this.#timeline.isStopped = true;
  }

  failWith(error: unknown, subject: string): void {
    const [headline = ''] = messageOf(error).split('\n');
    const invariant = error instanceof AssertionError ? headline : 'nothing throws unexpectedly';
    const actual = error instanceof AssertionError && error.actual ? ` ${JSON.stringify(error.actual)}` : '';
    this.fail(invariant, `${subject}: ${headline}${actual.slice(0, 1500)}`);
  }

  /** Runs a check that speaks by assertions. */
  check(subject: string, assertions: () => void): void {
    try {
      assertions();
    } catch (error) {
      this.failWith(error, subject);
    }
  }
}
