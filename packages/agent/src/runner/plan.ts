import type { Assignment } from '@roost/shared/allocation';
import { consentsNeededBy, describeMissingConsent } from '@roost/shared/consent';
import { ownValue } from '@roost/shared/data';
import type { DriverConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type { RestartPolicy, Service, Task } from '@roost/shared/job';
import type { Launch } from '../drivers/driver.ts';
import { groupEnvironment, type Placement, taskEnvironment } from './environment.ts';
import type { Folders } from './folders.ts';
import { interpolate, interpolateAll, type Lookup } from './interpolate.ts';

/** An assignment as it applies to this node, with every runtime name replaced by its value. */
export interface AllocationPlan {
  readonly assignment: Assignment;
  readonly hostAddress: string;
  readonly tasks: ReadonlyMap<string, TaskPlan>;
  readonly services: readonly Service[];
}

export interface TaskPlan {
  readonly launch: Omit<Launch, 'fetched'>;
  readonly restart: RestartPolicy;
  readonly services: readonly Service[];
  readonly image: string | undefined;
  readonly pinnedDigest: string | undefined;
  readonly resolvesTag: boolean;
  /** Why this node will not run the task. */
  readonly refusal: string | undefined;
}

type Locator = Pick<Folders, 'locate'>;

export function planAllocation(placement: Placement, folders: Locator): AllocationPlan {
  const { assignment, node } = placement;
  const { tasks, services } = assignment.group;
  const planOf = (plan: (task: Task) => TaskPlan, resolved: readonly Service[]): AllocationPlan => ({
    assignment,
    hostAddress: node.address,
    tasks: new Map(tasks.map((task) => [task.name, plan(task)])),
    services: resolved,
  });
  try {
    const { lookup } = groupEnvironment(placement);
    return planOf((task) => planTask(placement, task, folders), interpolateAll(services, lookup));
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    return planOf((task) => ({ ...asWritten(placement, task, folders), refusal: `cannot run: ${error.message}` }), []);
  }
}

export function seatOf({ job, group, index }: Assignment): string {
  return JSON.stringify([job.namespace, job.id, group.name, index]);
}

function planTask(placement: Placement, task: Task, folders: Locator): TaskPlan {
  const { assignment, node } = placement;
  const written = asWritten(placement, task, folders);
  const { variables, lookup } = taskEnvironment(placement, task, written.launch.folders);
  const config = interpolateConfig(task.config, lookup);
  const image = config.driver === 'docker' ? config.image : undefined;
  // The scheduler saw the config as written, where "${meta.disk}:/data" does not look like a host path.
  const missing = consentsNeededBy(config).find((consent) => !node.consents.includes(consent));
  return {
    ...written,
    launch: { ...written.launch, config, env: variables, user: task.user && interpolate(task.user, lookup) },
    services: interpolateAll(task.services, lookup),
    image,
    pinnedDigest: image && ownValue(assignment.digests, image),
    refusal: missing && `cannot run on ${node.name}: ${describeMissingConsent(missing)}`,
  };
}

function asWritten({ assignment, node }: Placement, task: Task, folders: Locator): TaskPlan {
  const { id, job, group, ports, resolvesTags } = assignment;
  const { name, config, resources, killSignal, killTimeoutMs, logs, restart } = task;
  const owner = { namespace: job.namespace, jobId: job.id, jobName: job.name, group: group.name };
  const place = { owner, ports, hostAddress: node.address, folders: folders.locate(id, name) };
  return {
    launch: { allocationId: id, task: name, config, env: {}, resources, killSignal, killTimeoutMs, logs, ...place },
    restart,
    services: [],
    image: undefined,
    pinnedDigest: undefined,
    resolvesTag: resolvesTags,
    refusal: undefined,
  };
}

function interpolateConfig(written: DriverConfig, lookup: Lookup): DriverConfig {
  const config = interpolateAll(written, lookup);
  if (config.driver !== 'docker' || !config.labels) return config;
  const labels = Object.entries(config.labels).map(([name, value]) => [interpolate(name, lookup), value]);
  return { ...config, labels: Object.fromEntries(labels) };
}
