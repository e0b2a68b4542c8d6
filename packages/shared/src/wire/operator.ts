/** GET /v1/operator/raft/configuration */
export interface WireRaftConfiguration {
  readonly Servers: readonly WireRaftServer[];
  readonly Index: number;
}

export interface WireRaftServer {
  readonly ID: string;
  readonly Node: string;
  readonly Address: string;
  readonly Leader: boolean;
  readonly Voter: boolean;
  readonly RaftProtocol: string;
}

/** PUT /v1/agent/force-leave and DELETE /v1/operator/raft/peer. Nomad's have no body. */
export interface WireServerRemoval {
  readonly Name: string;
  /** What became of it, in words. */
  readonly Message: string;
}

/** PUT /v1/operator/raft/transfer-leadership */
export interface WireLeadershipTransfer {
  readonly From: WireRaftServer;
  readonly To: WireRaftServer;
  readonly Noop: boolean;
}

/** GET /v1/operator/autopilot/configuration. Durations are text, such as "10s". A PUT answers true or false. */
export interface WireAutopilotConfig {
  readonly CleanupDeadServers: boolean;
  readonly LastContactThreshold: string;
  readonly MaxTrailingLogs: number;
  readonly MinQuorum: number;
  readonly ServerStabilizationTime: string;
  /** Ours, as is the next. */
  readonly FailedServerThreshold: string;
  readonly DeadServerThreshold: string;
  readonly EnableRedundancyZones: boolean;
  readonly DisableUpgradeMigration: boolean;
  readonly EnableCustomUpgrades: boolean;
  readonly CreateIndex: number;
  readonly ModifyIndex: number;
}

/** GET /v1/operator/autopilot/health */
export interface WireAutopilotHealth {
  readonly Healthy: boolean;
  /** How many voters may fail at once. */
  readonly FailureTolerance: number;
  /** The same, if stable standbys have the time to step in between failures. */
  readonly OptimisticFailureTolerance: number;
  readonly Leader: string;
  readonly Voters: readonly string[];
  readonly Servers: readonly WireServerHealth[];
  /** Ours: the state of the cluster, in sentences. */
  readonly Notes: readonly string[];
}

export interface WireServerHealth {
  readonly ID: string;
  readonly Name: string;
  readonly Address: string;
  readonly SerfStatus: 'alive' | 'failed';
  readonly Version: string;
  readonly Leader: boolean;
  readonly Voter: boolean;
  readonly Healthy: boolean;
  readonly LastContact: string;
  readonly LastIndex: number;
  readonly StableSince: string;
  /** Ours from here on. */
  readonly Condition: 'stable' | 'healthy' | 'unhealthy' | 'failed' | 'dead';
  readonly RedundancyZone: string;
  readonly UpgradeVersion: string;
  /** Why it is unhealthy, or empty. */
  readonly Problem: string;
  /** Why it is not a voter yet. Null for a voter. */
  readonly Waiting: { readonly Reason: string; readonly Message: string; readonly TimeLeft: string } | null;
}
