import type { Clock } from '@roost/shared/clock';

/**
 * Notices which nodes have fallen silent. Silence is counted in the time that the server spent listening: a tick that
 * comes late, because the process was stopped or busy, counts as one tick and no more.
 */
export class Heartbeats {
  readonly #clock: Clock;
  readonly #downAfterMs: number;
  readonly #tickMs: number;
  readonly #onSilent: (nodeIds: readonly string[]) => void;
  /** In the order last heard, so a tick looks only at the nodes that are due. */
  readonly #heardAtMs = new Map<string, number>();
  /** Nodes that were ready before the server started, and have not been heard since. */
  #awaited = new Set<string>();
  #graceEndsAtMs = 0;
  #listenedMs = 0;
  #lastTickAtMs = 0;
  #cancelTick: () => void;

  constructor(clock: Clock, downAfterMs: number, onSilent: (nodeIds: readonly string[]) => void) {
    this.#clock = clock;
    this.#downAfterMs = downAfterMs;
    this.#tickMs = Math.min(1000, downAfterMs / 10);
    this.#onSilent = onSilent;
    this.#cancelTick = this.#scheduleTick();
  }

  /** Gives these nodes twice the usual time, since an agent that lost its server is waiting out a backoff. */
  startOver(nodeIds: readonly string[]): void {
    this.#heardAtMs.clear();
    this.#awaited = new Set(nodeIds);
    this.#graceEndsAtMs = this.#nowMs() + 2 * this.#downAfterMs;
  }

  hear(nodeId: string): void {
    // A slow server needs longer than any fixed time to shake hands with a large fleet.
    if (this.#awaited.delete(nodeId))
      this.#graceEndsAtMs = Math.max(this.#graceEndsAtMs, this.#nowMs() + this.#downAfterMs / 3);
    this.#heardAtMs.delete(nodeId);
    this.#heardAtMs.set(nodeId, this.#nowMs());
  }

  hasHeardWithin(nodeId: string, spanMs: number): boolean {
    return this.#nowMs() - (this.#heardAtMs.get(nodeId) ?? -Infinity) < spanMs;
  }

  close(): void {
    this.#cancelTick();
  }

  #nowMs(): number {
    return this.#listenedMs + Math.min(this.#clock.monotonicMs() - this.#lastTickAtMs, this.#tickMs);
  }

  #scheduleTick(): () => void {
    this.#lastTickAtMs = this.#clock.monotonicMs();
    return this.#clock.after(this.#tickMs, () => {
      this.#listenedMs = this.#nowMs();
      this.#cancelTick = this.#scheduleTick();
      const silent = this.#takeSilent();
      if (silent.length > 0) this.#onSilent(silent);
    });
  }

  #takeSilent(): string[] {
    const silent = this.#listenedMs >= this.#graceEndsAtMs ? [...this.#awaited] : [];
    if (silent.length > 0) this.#awaited.clear();
    for (const [nodeId, heardAtMs] of this.#heardAtMs) {
      if (this.#listenedMs - heardAtMs < this.#downAfterMs) break;
      this.#heardAtMs.delete(nodeId);
      silent.push(nodeId);
    }
    return silent;
  }
}
