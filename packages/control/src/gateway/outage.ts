import type { Clock } from '@roost/shared/clock';

export interface OutageParts {
  readonly clock: Clock;
  readonly nodeDownAfterMs: number;
  /** The nodes that have not been called down. */
  readyIds(): readonly string[];
  /** It is overdue, though perhaps not yet silent. */
  isQuiet(nodeId: string): boolean;
  /** These keep their work for so long, or with no end while no node is in touch. */
  onAwaited(nodeIds: readonly string[], forMs: number | undefined): void;
  onDown(nodeIds: readonly string[]): void;
}

/** Five minutes by default, which lets a small board check its file system. */
const waitInSilences = 10;

/**
 * Tells a dead node from a power cut or a lost network. When most nodes go at once they are likely to come back, and
 * replacing their work would only pile it on whichever is first.
 */
export class Outage {
  readonly #parts: OutageParts;
  /** Each with what cancels the end of its wait, once that wait has begun. */
  readonly #awaited = new Map<string, (() => void) | undefined>();
  /** Until then, a node whose agent has just started shows what became of others that went at the same time. */
  readonly #witnessUntilMs = new Map<string, number>();
  #firstRollCallAtMs = 0;

  constructor(parts: OutageParts) {
    this.#parts = parts;
  }

  startOver(): void {
    this.close();
    this.#firstRollCallAtMs = this.#parts.clock.monotonicMs() + 2 * this.#parts.nodeDownAfterMs;
  }

  noteRestart(nodeId: string): void {
    const { clock, nodeDownAfterMs } = this.#parts;
    this.#witnessUntilMs.set(nodeId, Math.max(clock.monotonicMs(), this.#firstRollCallAtMs) + nodeDownAfterMs);
  }

  /** A node is in touch, so there is somewhere for the others' work to go, and their wait begins. */
  noteReturn(nodeId: string): void {
    this.forget(nodeId);
    this.#await([...this.#awaited].flatMap(([id, cancel]) => (cancel ? [] : [id])));
  }

  forget(nodeId: string): void {
    this.#awaited.get(nodeId)?.();
    this.#awaited.delete(nodeId);
  }

  noteSilence(silentIds: readonly string[]): void {
    const { clock, readyIds, isQuiet, onAwaited, onDown } = this.#parts;
    const silent = new Set(silentIds);
    const ready = readyIds();
    const isGone = (id: string): boolean => silent.has(id) || this.#awaited.has(id);
    const hasRestarted = (id: string): boolean => (this.#witnessUntilMs.get(id) ?? -Infinity) > clock.monotonicMs();
    const struck = ready.filter((id) => isGone(id) || isQuiet(id) || hasRestarted(id)).length;
    if (struck < 2 || 2 * struck <= ready.length) onDown(silentIds);
    else if (!ready.every(isGone)) this.#await(silentIds);
    else {
      for (const id of ready) {
        this.forget(id);
        this.#awaited.set(id, undefined);
      }
      onAwaited(ready, undefined);
    }
  }

  close(): void {
    for (const id of this.#awaited.keys()) this.forget(id);
    this.#witnessUntilMs.clear();
  }

  #await(nodeIds: readonly string[]): void {
    if (nodeIds.length === 0) return;
    const { clock, nodeDownAfterMs, onAwaited, onDown } = this.#parts;
    const forMs = waitInSilences * nodeDownAfterMs;
    // They go down together, or the work of one would be placed on the next.
    const left = new Set(nodeIds);
    const cancel = clock.after(forMs, () => {
      for (const id of left) this.#awaited.delete(id);
      onDown([...left]);
    });
    for (const id of nodeIds) this.#awaited.set(id, () => void (left.delete(id) && left.size === 0 && cancel()));
    onAwaited(nodeIds, forMs);
  }
}
