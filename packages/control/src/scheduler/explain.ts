// Signatures are final; the bodies arrive within minutes.
import type { Deployment, Shortfall } from '../state/records.ts';
import type { World } from '../world.ts';

/** Where one group stands on one node. */
export interface Placement {
  readonly group: string;
  readonly nodeId: string;
  readonly nodeName: string;
  readonly datacenter: string;
  readonly state: 'running' | 'starting' | 'failing' | 'waiting' | 'left-out' | 'unreachable';
  /** The newest live allocation, or else the one that failed. */
  readonly allocationId?: string;
  readonly jobVersion?: number;
  readonly isCanary: boolean;
  /** Why it is not simply running the current version, as a clause. */
  readonly reason?: string;
}

/** What a job is waiting for or why it stopped, and what to do next. */
export interface Diagnosis {
  /** A sentence. */
  readonly summary: string;
  /** A sentence that ends in a command. */
  readonly hint?: string;
  /** Nothing more happens until someone acts. */
  readonly needsOperator: boolean;
}

export declare function explainJob(world: World, jobKey: string, only?: Placement['state']): Placement[];
export declare function shortfallsOf(world: World, jobKey: string): Shortfall[];
