import type { Resource } from '@roost/jobspec/bundle';
import type { Notice } from '@roost/shared/errors';
import type { WireResourceResult } from '@roost/shared/wire/apply';
import type { ResourceName } from '../state/resource-records.ts';
import type { Effects } from './apply-resource.ts';

export interface Application {
  readonly resources: readonly Resource[];
  readonly mode: 'apply' | 'create';
  readonly setName?: string;
  /** Where the jobs' anchors go. */
  readonly nodeId?: string;
  /** Every job gets a plan, and not only a Compose project's. */
  readonly plans?: boolean;
  /** What may be pruned, of that which the set no longer has. */
  readonly prunable: 'all' | 'none' | readonly ResourceName[];
}

export interface Outcomes {
  readonly results: readonly ResourceResult[];
  readonly notices: readonly Notice[];
}

export interface ResourceResult extends Effects {
  readonly resource: ResourceName;
  readonly outcome: WireResourceResult['Outcome'];
}
