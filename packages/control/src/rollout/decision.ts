import type { ObservedServer } from '../autopilot/observe.ts';
import type { Census } from '../scheduler/service/census.ts';
import type { Survey } from '../scheduler/system/survey.ts';
import type { Change } from '../state/changes.ts';
import type { State } from '../state/state.ts';
import type { Target } from './target.ts';

/** The cluster as a decision sees it. A survey or a census depends on nothing but the state. */
export interface Outlook {
  readonly state: State;
  survey(target: Target): Survey;
  census(target: Target): Census;
}

/** All that a decision may know beyond the state. */
export interface Context {
  readonly nowMs: number;
  /** When this server began to lead. Its own absence is not held against a rollout. */
  readonly leadingSinceMs: number;
  /** For a plan, which shows the nodes as they are before any has its turn. */
  readonly startsNoUpdates?: boolean;
  newId(): string;
  /** As the leader's pings have shown them. */
  servers?(): readonly ObservedServer[];
}

export interface Decision {
  readonly changes: readonly Change[];
  readonly wakes?: readonly Wake[];
}

/** When to reconcile a job again even though nothing has changed. */
export interface Wake {
  readonly jobKey: string;
  /** A node's id, or `all` of them, or `none` for the job's deployment alone. */
  readonly scope: string;
  readonly atMs: number;
}

/** The nodes on which something may have changed for a job. */
export type Scope = ReadonlySet<string> | 'all';

/** The first decision that changes something, since each must see what those before it did. Else all their wakes. */
export function firstOf(deciders: readonly (() => Decision)[]): Decision {
  let wakes: readonly Wake[] = [];
  for (const decide of deciders) {
    const decision = decide();
    if (decision.changes.length > 0) return decision;
    if (decision.wakes?.length) wakes = wakes.concat(decision.wakes);
  }
  return { changes: [], wakes };
}
