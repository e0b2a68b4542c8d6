import type { AllocationReport, AssignedPort } from '@roost/shared/allocation';
import type { Ingress } from '@roost/shared/frontend';
import type { Job, JobSource } from '@roost/shared/job';
import type { NodeFacts, Resources } from '@roost/shared/node';
import type { GrantRecord, SignOutRecord, TokenRecord } from '../access/records.ts';
import type { AutopilotRecord } from '../autopilot/records.ts';
import type { WebhookRecord } from '../events/webhooks.ts';
import type { Attendance } from '../gateway/records.ts';
import type { LaunchRecord } from '../launch/records.ts';
import type { HostConfigRecord, HostContentRecord, PoolCourse, PoolMember, PoolRecord } from '../pools/records.ts';
import type { AnchorRecord } from '../scheduler/anchors/records.ts';
import type { ServerRecord } from '../servers/records.ts';
import type {
  ApplySetRecord,
  ClaimRecord,
  FrontendRecord,
  NamespaceRecord,
  VariableRecord,
} from './resource-records.ts';
import type { Stamped } from './stamped.ts';

/** Everything that a server stores, by table. These shapes are the stored format. */
export interface Records {
  readonly cluster: ClusterIdentity;
  readonly nodes: Node;
  readonly jobs: JobHead;
  readonly versions: JobVersion;
  readonly allocations: Allocation;
  readonly deployments: Deployment;
  readonly evaluations: Evaluation;
  readonly settings: SchedulerSettings;
  readonly launches: LaunchRecord;
  readonly namespaces: NamespaceRecord;
  readonly variables: VariableRecord;
  readonly frontends: FrontendRecord;
  readonly ingresses: Ingress & Stamped;
  readonly claims: ClaimRecord;
  readonly applySets: ApplySetRecord;
  readonly servers: ServerRecord;
  readonly autopilot: AutopilotRecord;
  readonly webhooks: WebhookRecord;
  readonly pools: PoolRecord;
  readonly poolCourses: PoolCourse;
  readonly hostConfigs: HostConfigRecord;
  readonly hostContents: HostContentRecord;
  readonly tokens: TokenRecord;
  readonly signOuts: SignOutRecord;
  readonly grants: GrantRecord;
  readonly anchors: AnchorRecord;
}
export type Table = keyof Records;

/** The only record of its table, under the key "scheduler". */
export interface SchedulerSettings extends Stamped {
  /** Among nodes that suit a job equally, `binpack` takes the fullest and `spread` the emptiest. */
  readonly algorithm: 'binpack' | 'spread';
}

/** The only record of its table, under the key "identity". */
export interface ClusterIdentity extends Stamped {
  readonly clusterId: string;
  /** Raised by a restore, after which indexes may repeat. */
  readonly generation: number;
  readonly tokenHashes: { readonly admin: string; readonly agent: string; readonly server: string };
  /** From the first frontend on, agents are sent routes, even when there are none. */
  readonly hasHadFrontends?: boolean;
  /** A moment that has surely passed, for a server that starts without knowing the date. */
  readonly passedMs?: number;
}

export interface Node extends NodeFacts, PoolMember, Attendance, Stamped {
  readonly id: string;
  readonly credentialHash: string;
  readonly status: 'ready' | 'down';
  readonly statusSinceMs: number;
  /** An ineligible node keeps what it runs, and gets nothing new. */
  readonly isEligible: boolean;
  /** The latest drain, under way or not. */
  readonly drain?: Drain;
}

export interface Drain {
  readonly status: 'draining' | 'complete' | 'cancelled';
  readonly startedAtMs: number;
  readonly updatedAtMs: number;
  /** When whatever is left is stopped, moved or not. Absent for no deadline. */
  readonly deadlineAtMs?: number;
  readonly ignoresSystemJobs: boolean;
  readonly meta: Readonly<Record<string, string>>;
}

/** Which of a job's versions should run. */
export interface JobHead extends Stamped {
  readonly key: string;
  readonly version: number;
  /** That version's revision, which is the highest so far. */
  readonly revision?: number;
  readonly createdAtMs?: number;
  readonly isStopped: boolean;
  /** Set by `rollout pause`. A deployment that starts meanwhile, for a new count, starts paused. */
  readonly isPaused?: boolean;
  /** The latest submission to a paused job, which waits for `rollout resume`. */
  readonly held?: Pick<JobVersion, 'job' | 'source' | 'changeCause'> & { readonly pulls: boolean };
}

export interface JobVersion extends Stamped {
  readonly jobKey: string;
  readonly version: number;
  readonly job: Job;
  readonly source?: JobSource;
  /** Counts from 1. Versions that differ only in counts and update settings share one. */
  readonly revision: number;
  readonly changeCause?: string;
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
  /** Like its ports, they are its seat's alone on the node. */
  readonly containerNames?: readonly string[];
  readonly intent: 'prepare' | 'run' | 'stop';
  readonly stopReason?: string;
  /** The allocation that this one replaces or retries. */
  readonly previousId?: string;
  /** How many failures in a row came before this one. */
  readonly attempt: number;
  /** When its forerunners were rescheduled, as far back as the reschedule policy looks. */
  readonly rescheduledAtMs?: readonly number[];
  /** It was stopped for being unhealthy, and has not been replaced yet. */
  readonly awaitsRetry?: boolean;
  /** As a canary, it runs beside the allocation that it is to replace. */
  readonly isBeside?: boolean;
  /** It was placed for one whose node is down, and which may come back. */
  readonly isStandIn?: boolean;
  /** It takes over from one on a draining node, so the migrate block judges its health. */
  readonly isMigration?: boolean;
  /** It has started with a named volume or a sticky disk, so its replacements go to its node until it is released. */
  readonly hasData?: boolean;
  /** A better node had no room for it while the old allocations ran. */
  readonly isMakeshift?: boolean;
  /** A rebalance wants it on another node. */
  readonly isMisplaced?: boolean;
  /** It was told to run, whether or not its agent has said that it does. */
  readonly wasStarted?: boolean;
  /** It was given up on while its node was down. */
  readonly isLost?: boolean;
  readonly deploymentId?: string;
  /** A canary lapses when its node is lost before promotion. */
  readonly role: 'regular' | 'canary' | 'promoted' | 'lapsed';
  /** Counts against `max_parallel` until its health is known. */
  readonly holdsTurn: boolean;
  readonly trial: number;
  /** The server's estimates of its agent's clocks, only for showing. The trial's start is `createdAtMs` when absent. */
  readonly trialStartedAtMs?: number;
  readonly passingSinceMs?: number;
  readonly health: 'pending' | 'healthy' | 'unhealthy';
  readonly healthReason?: string;
  readonly judgedAtMs?: number;
  readonly report: Omit<AllocationReport, 'id'>;
  /** The server's substitutes for those times in the report that its agent's clock got wrong. */
  readonly agentTimes?: Readonly<Record<string, number>>;
  /** Instances in its report that an operator has taken out of the catalog. */
  readonly deletedServiceIds?: readonly string[];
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
  readonly trigger: 'job-register' | 'job-deregister' | 'deployment-watcher' | 'alloc-stop';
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
    | 'port'
    | 'data';
  /** A clause about the node: "it is in the datacenter …". */
  readonly reason: string;
}
