import type { WireDeployment, WireDeploymentGroup } from '@roost/shared/wire/deployment';
import type { WireJobState } from '@roost/shared/wire/job';
import type { JSX } from 'preact';
import { Badge, type Tone } from '../parts/index.ts';

export function JobStatus({ job }: { readonly job: WireJobState }): JSX.Element {
  if (job.Stop) return <Badge tone="idle">stopped</Badge>;
  if (job.Status === 'dead') return <Badge tone="idle">finished</Badge>;
  return <Badge tone={job.Status === 'running' ? 'good' : 'busy'}>{job.Status}</Badge>;
}

const tones: Readonly<Record<WireDeployment['Status'], Tone>> = {
  running: 'busy',
  paused: 'warn',
  successful: 'good',
  failed: 'bad',
  cancelled: 'idle',
};

export function DeploymentStatus({ deployment }: { readonly deployment: WireDeployment }): JSX.Element {
  if (deployment.Status === 'running' && isPromotable(deployment)) return <Badge tone="warn">awaits promotion</Badge>;
  return <Badge tone={tones[deployment.Status]}>{deployment.Status}</Badge>;
}

export function isActive({ Status }: WireDeployment): boolean {
  return Status === 'running' || Status === 'paused';
}

export function awaitsPromotion({ DesiredCanaries, Promoted }: WireDeploymentGroup): boolean {
  return DesiredCanaries > 0 && !Promoted;
}

export function hasReadyCanaries(group: WireDeploymentGroup): boolean {
  return awaitsPromotion(group) && group.AvailableCanaries >= group.DesiredCanaries;
}

export function isPromotable({ TaskGroups }: WireDeployment): boolean {
  const waiting = Object.values(TaskGroups).filter(awaitsPromotion);
  return waiting.length > 0 && waiting.every(hasReadyCanaries);
}
