import type { AssignedPort } from '@roost/shared/allocation';
import type { DockerConfig } from '@roost/shared/driver-config';
import type { Service } from '@roost/shared/service';
import type { TaskView } from '../runner/lifecycle.ts';
import type { AllocationPlan } from '../runner/plan.ts';
import type { Endpoint } from './probe.ts';

/** Where a port, by label or number, is reached: on the host, or inside the tasks' own network if they have one. */
export function locatePort(
  label: string,
  mode: Service['addressMode'],
  plan: AllocationPlan,
  tasks: readonly TaskView[],
): Endpoint {
  const assigned = plan.assignment.ports.find((port) => port.label === label);
  const number = assigned?.hostPort ?? portNumberIn(label) ?? 0;
  const isUnpublished = mode === 'auto' && tasks.some((task) => isOnlyInside(task, assigned));
  const inside = mode === 'driver' || mode === 'alloc' || isUnpublished ? addressOf(tasks) : undefined;
  const { address = plan.hostAddress } = assigned ?? {};
  if (!inside) return { host: isWildcard(address) ? plan.hostAddress : address, port: number };
  const mapped = tasks.flatMap((task) => dockerConfigOf(task)?.portMap ?? []).find((each) => each.label === label);
  return { host: inside, port: mapped?.to ?? (assigned?.to || number) };
}

/** It stands for every address of the host, and so is none to connect to. */
export function isWildcard(address: string): boolean {
  return address === '0.0.0.0' || address === '::';
}

/** On user-defined networks a port is reached at the host only if it is published, which not every network can do. */
function isOnlyInside(task: TaskView, assigned: AssignedPort | undefined): boolean {
  const { networks = [] } = dockerConfigOf(task) ?? {};
  const canPublish = networks.some(
    ({ driver, isInternal }) => !isInternal && !/^(mac|ip)vlan$/.test(driver?.name ?? ''),
  );
  return networks.length > 0 && !(assigned && canPublish);
}

/** The tasks behind a group's service: those that publish its port, or all of them when none says that it does. */
export function tasksBehind({ port }: Service, tasks: readonly TaskView[]): readonly TaskView[] {
  const publishers = tasks.filter((task) => {
    const config = dockerConfigOf(task);
    return config?.ports?.includes(port) || config?.portMap?.some(({ label }) => label === port);
  });
  return publishers.length > 0 ? publishers : tasks;
}

/** It is on a Docker network that the user made, such as a macvlan, where its own address is the one to reach. */
export function hasOwnNetwork(task: TaskView): boolean {
  return !/^(|default|bridge|host|none|container:.*)$/.test(dockerConfigOf(task)?.networkMode ?? '');
}

export function addressOf(tasks: readonly TaskView[]): string | undefined {
  return tasks.map(({ seen }) => (seen?.state === 'running' ? seen.address : undefined)).find(Boolean);
}

export function portNumberIn(label: string): number | undefined {
  return /^[1-9]\d*$/.test(label) && Number(label) <= 65_535 ? Number(label) : undefined;
}

function dockerConfigOf({ plan }: TaskView): DockerConfig | undefined {
  return plan?.launch.config.driver === 'docker' ? plan.launch.config : undefined;
}
