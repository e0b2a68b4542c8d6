import type { Clock } from '@roost/shared/clock';
import type { Logger } from '@roost/shared/log';
import { Random } from '../random.ts';
import type { Timeline } from '../timeline.ts';
import type { Trace } from '../trace.ts';

export interface Surroundings {
  readonly seed: number;
  readonly timeline: Timeline;
  readonly trace: Trace;
}

const epochMs = Date.UTC(2026, 0, 1);

/** What the server's machine and the nodes have in common: a wall clock, and one program that can be killed. */
export abstract class Machine {
  readonly name: string;
  readonly timeline: Timeline;
  readonly trace: Trace;
  readonly random: Random;
  readonly log: Logger;
  wallOffsetMs = 0;
  program: Lifetime;
  /** Goes off in the middle of the program's work, after so many more calls to its disk or its engine. */
  fuse: { callsLeft: number; blow(): void } | undefined;

  constructor(name: string, { seed, timeline, trace }: Surroundings) {
    this.name = name;
    this.timeline = timeline;
    this.trace = trace;
    this.random = new Random(seed, name);
    this.program = new Lifetime(this);
    this.program.end('killed');
    const write = (...parts: unknown[]): void => trace.detail(() => `${name} logs ${JSON.stringify(parts)}`);
    this.log = { debug: write, info: write, warn: write, error: write };
  }

  abstract start(): void;

  nowMs(): number {
    return epochMs + this.timeline.nowMs + this.wallOffsetMs;
  }

  /** As kill -9 does. */
  crash(downMs: number): void {
    if (!this.program.isAlive) return;
    this.program.end('killed');
    this.startAfter(downMs);
  }

  /** Takes time to act and more to answer, so a crash can come before the effect, or between it and the answer. */
  slowly<Result>(mostMs: number, effect: () => Result | Promise<Result>, actor = this.program): Promise<Result> {
    const { program, fuse, random } = this;
    if (fuse && fuse.callsLeft-- === 0) this.timeline.after(random.between(0, mostMs), fuse.blow);
    return new Promise((resolve, reject) => {
      actor.after(random.between(1, mostMs), () => {
        const result = (async () => effect())();
        result.catch(() => {});
        program.after(random.between(1, mostMs), () => result.then(resolve, reject));
      });
    });
  }

  protected startAfter(delayMs: number): void {
    const { program } = this;
    this.timeline.after(delayMs, () => {
      if (this.program === program) this.start();
    });
  }
}

export type Ending = 'killed' | 'power cut';

/** One run of a program, or one boot. Only timers resume code, so once these stop firing it is as dead as a process. */
export class Lifetime implements Clock {
  isAlive = true;
  readonly #machine: Machine;
  readonly #startedAtMs: number;
  readonly #mourners: ((ending: Ending) => void)[] = [];

  constructor(machine: Machine) {
    this.#machine = machine;
    this.#startedAtMs = machine.timeline.nowMs;
  }

  nowMs(): number {
    return this.#machine.nowMs();
  }

  monotonicMs(): number {
    return this.#machine.timeline.nowMs - this.#startedAtMs;
  }

  after(delayMs: number, callback: () => void): () => void {
    return this.#machine.timeline.after(delayMs, () => {
      if (this.isAlive) callback();
    });
  }

  onEnd(mourner: (ending: Ending) => void): void {
    this.#mourners.push(mourner);
  }

  end(ending: Ending): void {
    this.isAlive = false;
    for (const mourner of this.#mourners.splice(0)) mourner(ending);
  }
}
