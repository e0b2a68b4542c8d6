import type { AllocationReport, AssignedPort } from '@roost/shared/allocation';
import type { Job, JobSource } from '@roost/shared/job';
import type { NodeFacts, Resources } from '@roost/shared/node';

/** Everything that a server stores, by table. These shapes are the stored format. */
export interface Records {
  readonly cluster: ClusterIdentity;
  readonly nodes: Node;
  readonly jobs: JobHead;
  readonly versions: JobVersion;
  readonly allocations: Allocation;
  readonly deployments: Deployment;
  readonly evaluations: Evaluation;
}
export type Table = keyof Records;

/** The indexes of the transactions that made a record and last changed it. */
export interface Stamped {
  readonly createIndex: number;
  readonly modifyIndex: number;
}

/** The only record of its table, under the key "identity". */
export interface ClusterIdentity extends Stamped {
  readonly clusterId: string;
  /** Raised by a restore, after which indexes may repeat. */
  readonly generation: number;
  readonly tokenHashes: { readonly admin: string; readonly agent: string; readonly server: string };
}

export interface Node extends NodeFacts, Stamped {
  readonly id: string;
  readonly credentialHash: string;
  readonly status: 'ready' | 'down';
  readonly statusSinceMs: number;
  /** An ineligible node keeps what it runs, and gets nothing new. */
  readonly isEligible: boolean;
}

/** Which of a job's versions should run. */
export interface JobHead extends Stamped {
  readonly key: string;
  readonly version: number;
  readonly isStopped: boolean;
}

export interface JobVersion extends Stamped {
  readonly jobKey: string;
  readonly version: number;
  readonly job: Job;
  readonly source?: JobSource;
  readonly submittedAtMs: number;
  readonly isStable: boolean;
  /** The registry digest of each image, as the first node to pull it reported. */
  readonly digests: Readonly<Record<string, string>>;
  /** The version that last asked for new containers from freshly resolved tags. */
  readonly pulledAtVersion?: number;
}

export interface Allocation extends Stamped {
  readonly id: string;
  readonly jobKey: string;
  readonly jobVersion: number;
  readonly group: string;
  readonly index: number;
  readonly nodeId: string;
  /** Allocations with one seat share their resources and ports, and so never run at the same time. */
  readonly seat: string;
  readonly resources: Resources;
  readonly ports: readonly AssignedPort[];
  readonly intent: 'prepare' | 'run' | 'stop';
  readonly stopReason?: string;
  /** The allocation that this one replaces or retries. */
  readonly previousId?: string;
  /** How many failures in a row came before this one. */
  readonly attempt: number;
  readonly deploymentId?: string;
  /** A canary lapses when its node is lost before promotion. */
  readonly role: 'regular' | 'canary' | 'promoted' | 'lapsed';
  /** Counts against `max_parallel` until its health is known. */
  readonly holdsTurn: boolean;
  readonly trial: number;
  readonly health: 'pending' | 'healthy' | 'unhealthy';
  readonly healthReason?: string;
  readonly judgedAtMs?: number;
  readonly report: Omit<AllocationReport, 'id'>;
  readonly createdAtMs: number;
  readonly modifiedAtMs: number;
  /** When it failed or was told to stop. */
  readonly endedAtMs?: number;
}

export interface Deployment extends Stamped {
  readonly id: string;
  readonly jobKey: string;
  readonly jobVersion: number;
  readonly status: 'running' | 'paused' | 'successful' | 'failed' | 'cancelled';
  /** Why it failed or was cancelled, as a clause. */
  readonly reason?: string;
  /** The stable version that its failure brought back, and the new number under which that runs. */
  readonly revert?: { readonly toVersion: number; readonly asVersion: number };
  readonly groups: readonly GroupProgress[];
  readonly createdAtMs: number;
  readonly modifiedAtMs: number;
}

export interface GroupProgress {
  readonly name: string;
  readonly desiredTotal: number;
  readonly desiredCanaries: number;
  readonly availableCanaries: number;
  readonly isPromoted: boolean;
  readonly placed: number;
  readonly healthy: number;
  readonly unhealthy: number;
  /** Absent while `progress_deadline` is not running. */
  readonly deadlineAtMs?: number;
}

/** A receipt for a request. The scheduling that it stands for was done in the same transaction. */
export interface Evaluation extends Stamped {
  readonly id: string;
  readonly namespace: string;
  readonly jobId: string;
  readonly jobType: Job['type'];
  readonly priority: number;
  readonly trigger: 'job-register' | 'job-deregister' | 'deployment-watcher';
  readonly deploymentId?: string;
  readonly shortfalls: readonly Shortfall[];
  readonly createdAtMs: number;
}

/** Why a group could not be placed as asked. */
export interface Shortfall {
  readonly group: string;
  readonly unplaced: number;
  readonly nodesEvaluated: number;
  readonly obstacles: readonly (Obstacle & { readonly nodes: number })[];
}

/** What keeps a group off a node. */
export interface Obstacle {
  readonly kind:
    | 'down'
    | 'datacenter'
    | 'pool'
    | 'driver'
    | 'consent'
    | 'constraint'
    | 'ineligible'
    | 'cpu'
    | 'memory'
    | 'port';
  /** A clause about the node: "it is in the datacenter …". */
  readonly reason: string;
}
