import type { Frontend } from '@roost/shared/frontend';
import type { Group, Job, Port } from '@roost/shared/job';
import { compareText } from '@roost/shared/text-order';
import type { State } from '../state/state.ts';
import { frontendsIn, selects } from './selection.ts';

/**
 * Kubernetes lets a Service target a port that the pod never declares. Here traffic arrives through a port of the
 * node, so each such target is added to the group. Gives the very same job when there is nothing to add.
 */
export function withFrontendPorts(state: State, job: Job): Job {
  const frontends = frontendsIn(state, job.namespace);
  const groups = job.groups.map((group) => withTargets(group, frontends));
  return groups.every((group, at) => group === job.groups[at]) ? job : { ...job, groups };
}

function withTargets(group: Group, frontends: readonly Frontend[]): Group {
  if (group.networkMode !== 'bridge') return group;
  const declared = new Set(group.ports.map((port) => port.to ?? port.static));
  const missing = frontends
    .filter((frontend) => selects(frontend, group))
    .flatMap(({ ports }) => ports.flatMap(({ target }) => (typeof target === 'number' ? [target] : [])))
    .filter((target) => !declared.has(target));
  if (missing.length === 0) return group;
  // Sorted, so that the job is the same in whatever order its frontends came.
  const added = [...group.ports.filter(isAdded), ...[...new Set(missing)].map((to) => ({ label: labelOf(to), to }))];
  added.sort((a, b) => compareText(a.label, b.label));
  return { ...group, ports: [...group.ports.filter((port) => !isAdded(port)), ...added] };
}

/** A Kubernetes port name has no underscore, so these labels are free. */
function labelOf(target: number): string {
  return `target_${target}`;
}

function isAdded({ label, to }: Port): boolean {
  return to !== undefined && label === labelOf(to);
}
