import { mountSourcesOf } from '@roost/shared/consent';
import type { Group, Task } from '@roost/shared/job';
import type { Artifact, Template } from '@roost/shared/task-files';
import type { Launch } from '../drivers/driver.ts';
import { type Environment, type Placement, tokenOf } from './environment.ts';
import { interpolate, interpolateAll, type Lookup } from './interpolate.ts';
import { startRankOf } from './lifecycle.ts';

/** What the agent puts in a task's folders. It never depends on what the task's own templates give. */
export interface FilesPlan {
  readonly artifacts: readonly Artifact[];
  readonly templates: readonly Template[];
  readonly identity: { readonly token: string; readonly file: string | undefined } | undefined;
  readonly variables: Environment['variables'];
  readonly mountSources: readonly string[];
  /** The volumes of a plain process. */
  readonly links?: Launch['hostMounts'];
  /** What may appear only after it is prepared, through the tasks that start before it or a sticky disk. */
  readonly late: { readonly hasFiles: boolean; readonly hasVariables: boolean; readonly hasServices: boolean };
}

export function planFiles(placement: Placement, task: Task, { variables, lookup }: Environment): FilesPlan {
  const { group } = placement.assignment;
  const earlier = tasksBefore(group, task);
  const token = tokenOf(placement, task);
  const config = interpolateAll(task.config, lookup);
  return {
    artifacts: interpolateAll(task.artifacts ?? [], lookup),
    templates: (task.templates ?? []).map(({ text, ...rest }) => ({ ...interpolateAll(rest, lookup), text })),
    identity:
      token === undefined ? undefined : { token, file: task.identity?.file && interpolate(task.identity.file, lookup) },
    variables,
    mountSources: config.driver === 'docker' ? mountSourcesOf(config) : [],
    late: {
      hasFiles: hasLateFiles(group, task),
      hasVariables: earlier.some(({ identity }) => identity),
      hasServices: earlier.some(({ services }) => services.length > 0),
    },
  };
}

export function hasLateFiles(group: Group, task: Task): boolean {
  return tasksBefore(group, task).length > 0 || group.hasStickyDisk === true;
}

function tasksBefore({ tasks }: Group, task: Task): Task[] {
  return tasks.filter((other) => startRankOf(other) < startRankOf(task));
}

export interface Mounts {
  readonly hostMounts: Launch['hostMounts'];
  /** Why this node cannot give them. */
  readonly refusal?: string;
}

/** A mount is read-only if the agent's config, the group's volume or the mount itself says so. */
export function planMounts({ assignment, node }: Placement, task: Task, lookup: Lookup): Mounts {
  if (!task.volumeMounts?.length) return { hostMounts: undefined };
  const hostMounts = [];
  for (const { volume: name, ...mount } of interpolateAll(task.volumeMounts, lookup)) {
    const volume = assignment.group.volumes?.find((each) => each.name === name);
    if (!volume) return { hostMounts: undefined, refusal: `its group has no volume "${name}"` };
    const source = volume.isPerAllocation ? `${volume.source}[${assignment.index}]` : volume.source;
    const offered = node.hostVolumes?.find((each) => each.name === source);
    if (!offered) return { hostMounts: undefined, refusal: `its agent's config has no host_volume "${source}"` };
    const isReadOnly = mount.isReadOnly || volume.isReadOnly || offered.isReadOnly;
    hostMounts.push({ ...mount, source: offered.path, isReadOnly });
  }
  return { hostMounts };
}
