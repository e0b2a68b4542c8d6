/** GET /v1/node/pools lists these. GET /v1/node/pool/:id gives one. */
export interface WireNodePool {
  readonly Name: string;
  readonly Description: string;
  readonly Meta: Readonly<Record<string, string>> | null;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
  /** Ours from here on. */
  readonly Parent: string;
  /** As kubectl writes selectors. Empty when there is none. */
  readonly NodeSelector: string;
  readonly ConfigSelector: string;
  /** "1" or "25%". */
  readonly MaxUnavailable: string;
  readonly Paused: boolean;
  readonly AllowDowntime: boolean;
  readonly Windows: readonly { readonly Cron: string; readonly Duration: string; readonly TimeZone: string }[];
  readonly After: readonly string[];
  readonly Soak: string;
  readonly StepTimeout: string;
  readonly CreateTimeMs: number;
  readonly Status: WirePoolStatus;
}

export interface WirePoolStatus {
  /** The last rendered config that every node reached. */
  readonly Config: string;
  readonly TargetConfig: string;
  /** The version of Roost that the target config asks for, or empty. */
  readonly TargetVersion: string;
  readonly Updated: boolean;
  readonly Updating: boolean;
  readonly Degraded: boolean;
  readonly MachineCount: number;
  readonly ReadyMachineCount: number;
  readonly UpdatedMachineCount: number;
  readonly DegradedMachineCount: number;
  /** The window that is open, or else the next. Null for a pool without windows. */
  readonly Window: { readonly OpensAtMs: number; readonly ClosesAtMs: number } | null;
  /** What it is doing or waiting for, and each problem, with what to do about it. */
  readonly Notes: readonly { readonly Message: string; readonly Hint: string; readonly NeedsOperator: boolean }[];
}

/** Ours. GET /v1/node/pool/:id/progress, a blocking query. */
export interface WirePoolProgress {
  readonly Pool: WireNodePool;
  /** In the order in which they are updated. */
  readonly Nodes: readonly WirePoolNode[];
  /** Rendered configs that a rollback can return to, newest first. */
  readonly History: readonly {
    readonly Name: string;
    readonly Sources: readonly string[];
    /** Of Roost, or empty. */
    readonly Version: string;
    readonly CreateTimeMs: number;
  }[];
}

export interface WirePoolNode {
  readonly ID: string;
  readonly Name: string;
  readonly Datacenter: string;
  readonly Config: string;
  /** Of the Roost that it runs. */
  readonly Version: string;
  readonly State: 'updated' | 'waiting' | 'blocked' | 'updating' | 'degraded' | 'skipped';
  /** While it is updating or degraded. */
  readonly Step: '' | 'upgrade' | 'drain' | 'apply' | 'reboot' | 'verify' | 'await-system-jobs';
  readonly SinceMs: number;
  /** Why it is blocked or degraded, or what its step waits for. */
  readonly Reason: string;
  /** Of the step that failed, or that its agent is trying again. */
  readonly Output: string;
}

/**
 * Ours. PUT /v1/node/pools/plan takes `Files`, as /v1/apply does and perhaps none, and `Pool` to ask about one pool.
 * It answers with one of these for each pool that would have nodes to update, and changes nothing.
 * Notices about the files come in the header X-Roost-Warnings.
 */
export interface WirePoolPlan {
  readonly Pool: string;
  /** One for each config that its nodes have now. */
  readonly Changes: readonly {
    readonly From: string;
    readonly NodeCount: number;
    /** A unified diff of files, units and commands. The content of a file that others may not read is left out. */
    readonly Diff: string;
  }[];
  readonly To: string;
  readonly Nodes: readonly WirePoolNode[];
  readonly AtOnce: number;
  readonly TimePerNodeMs: number;
  /** False while the pool has no median, and the time is a guess. */
  readonly IsMeasured: boolean;
  /** Null for a pool without windows. */
  readonly WindowsNeeded: number | null;
  readonly Notes: WirePoolStatus['Notes'];
}

/**
 * Ours. PUT /v1/node/pool/:id/steer answers with the pool. `retry` and `skip` take `Nodes`, as ids, or else act on every
 * degraded node. `rollback` takes `Config`, a rendered config's name or the start of its hash, or else the one before.
 * `upgrade` asks for the servers' own version of Roost.
 */
export interface WirePoolOrder {
  readonly Action: 'pause' | 'unpause' | 'rerun' | 'retry' | 'skip' | 'rollback' | 'upgrade';
  readonly Nodes?: readonly string[];
  readonly Config?: string;
}

/** Ours. For the same route. It changes the settings that it names, together. */
export interface WirePoolPatch {
  readonly Action: 'patch';
  readonly Paused?: boolean;
  /** "1" or "25%". */
  readonly MaxUnavailable?: string;
}

/** Ours. PUT /v1/node/:id/labels. Null removes a label. It answers with the node, which has `Labels` and `NodePool`. */
export interface WireLabelRequest {
  readonly Labels: Readonly<Record<string, string | null>>;
}

/** Ours. GET /v1/host-configs */
export interface WireHostConfig {
  readonly Name: string;
  readonly Labels: Readonly<Record<string, string>>;
  readonly Pools: readonly string[];
  readonly Files: readonly string[];
  readonly Units: readonly string[];
  readonly Reboot: string;
  readonly CreateTimeMs: number;
}
