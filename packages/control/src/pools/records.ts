import type { HostContent, HostReport, RebootPolicy } from '@roost/shared/host-update';
import type { HostConfig, Pool } from '@roost/shared/pool';
import type { Stamped } from '../state/stamped.ts';

/** `default`, and a pool that only agents name, have no record until someone changes their settings. */
export interface PoolRecord extends Pool, Stamped {}

export interface HostConfigRecord extends HostConfig, Stamped {
  readonly createdAtMs: number;
}

/** Keyed by its hash. Kept while a pool's history or a node refers to it. */
export interface HostContentRecord extends Stamped {
  readonly content: HostContent;
}

/** Where a pool is going and has been, keyed by its name. */
export interface PoolCourse extends Stamped {
  readonly createdAtMs: number;
  readonly serial: number;
  /** Newest first. The first is what its host configs come to now. */
  readonly history: readonly Rendering[];
  /** The first of the history, or an earlier one from a rollback until the pool renders something else. */
  readonly targetHash: string;
  readonly reachedHash: string;
  /** Absent while it has nodes to update. */
  readonly updatedSinceMs?: number;
  /** How long its latest nodes took. */
  readonly durationsMs: readonly number[];
}

export interface Rendering {
  readonly hash: string;
  readonly sources: readonly string[];
  readonly createdAtMs: number;
  /** With this, `hash` covers the program too, and the host configs' content has a hash of its own. */
  readonly upgrade?: { readonly program: Program; readonly hostHash: string };
}

/** A build of Roost. */
export interface Program {
  readonly version: string;
  readonly sha256: string;
}

/** What pools add to a node's record. */
export interface PoolMember {
  /** An operator's, over the agent's meta. Null hides a key of that meta. */
  readonly labels?: Readonly<Record<string, string | null>>;
  /** The pool that has selected it by label. */
  readonly labelPool?: { readonly name: string; readonly parent: string };
  /** The pools that select it, when there are several. */
  readonly contestedBy?: readonly string[];
  /** Of the rendered config that it has. Absent for the empty one. */
  readonly configHash?: string;
  /** It is left out for as long as this is its pool's target. */
  readonly skippedHash?: string;
  readonly update?: HostUpdate;
}

/**
 * It cordons and drains the node by itself, so an operator's own drain and eligibility are never touched. An upgrade
 * of its agent is an attempt of its own, with one step, which does neither.
 */
export interface HostUpdate {
  readonly attemptId: string;
  readonly hash: string;
  /** What the node has again if its agent reports a failure. */
  readonly fromHash: string;
  readonly isRollback: boolean;
  /** In a rollback, that of the configs which it takes back. */
  readonly undoneReboot?: RebootPolicy;
  readonly upgrade?: { readonly version: string; readonly sha256?: string };
  readonly step: 'upgrade' | 'drain' | HostReport['step'] | 'await-system-jobs';
  readonly startedAtMs: number;
  readonly stepSinceMs: number;
  /** Why its agent's step has yet to succeed. */
  readonly output?: string;
  /** Makes the node degraded. */
  readonly failure?: {
    readonly reason: string;
    readonly output: string;
    /** Its agent has not said how the order ended, so the host may still change or reboot. */
    readonly isUnsettled?: boolean;
    /** An operator has asked for another attempt, which has yet to start. */
    readonly isRetried?: boolean;
  };
}
