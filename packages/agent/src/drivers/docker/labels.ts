import type { DockerConfig } from '@roost/shared/driver-config';
import type { Launch, TaskRef } from '../driver.ts';
import type { DockerPolicy } from './policy.ts';

export type Labels = Readonly<Record<string, string>>;

export interface Host {
  readonly nodeId: string;
  readonly nodeName: string;
  readonly policy: DockerPolicy;
}

export const nodeLabel = 'roost.node_id';
/** A hash of all that the container was made from. */
export const specLabel = 'roost.spec';
/** On a task that has joined its allocation's holder. */
export const joinedLabel = 'roost.shares_network';
/** The name that the user chose, which the container has from its start to its stop. */
export const nameLabel = 'roost.name';
/** The same on a container and those that replace it, which inherit its anonymous volumes. */
export const seatLabel = 'roost.seat';
export const composeLabels = {
  project: 'com.docker.compose.project',
  service: 'com.docker.compose.service',
  number: 'com.docker.compose.container-number',
} as const;
/** The version of these labels. A container with a newer one is never taken for a stray. */
const formatLabel = 'roost.format';
export const labelsFormat = 1;
const holderLabel = 'roost.network_of';
const allocationLabel = 'roost.alloc_id';
const taskLabel = 'roost.task';

/** Nomad's names are there for log shippers and dashboards. Only ours, which come last, decide ownership. */
export function labelsOf(launch: Launch<DockerConfig>, { nodeId, nodeName, policy }: Host): Labels {
  const { owner, config } = launch;
  const seat = JSON.stringify([owner.namespace, owner.jobId, owner.group, indexOf(launch), launch.task]);
  const extra = Object.entries({
    job_id: owner.jobId,
    job_name: owner.jobName,
    namespace: owner.namespace,
    node_id: nodeId,
    node_name: nodeName,
    task_group_name: owner.group,
    task_name: launch.task,
    ...(owner.parentId && { parent_job_id: owner.parentId }),
  });
  const patterns = (policy.extraLabels ?? ['*']).map(
    (glob) => new RegExp(`^${glob.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`),
  );
  const wanted = extra.filter(([name]) => patterns.some((pattern) => pattern.test(name)));
  return {
    ...config.labels,
    'com.hashicorp.nomad.alloc_id': launch.allocationId,
    ...Object.fromEntries(wanted.map(([name, value]) => [`com.hashicorp.nomad.${name}`, value])),
    [formatLabel]: String(labelsFormat),
    [nodeLabel]: nodeId,
    [allocationLabel]: launch.allocationId,
    [taskLabel]: launch.task,
    ...(config.containerName && { [nameLabel]: config.containerName }),
    ...(config.isPlain && !launch.sharedNetwork && { [seatLabel]: seat }),
  };
}

/** Which of its group's replicas the task is, from 0. */
export function indexOf({ env }: Launch<DockerConfig>): number {
  return Number(env.NOMAD_ALLOC_INDEX ?? 0);
}

/** Whether Compose made a container with these labels for the service that the task takes over. */
export function isComposeTwin(labels: Labels | null, { owner }: Launch<DockerConfig>): boolean {
  return labels?.[composeLabels.project] === owner.jobId && labels[composeLabels.service] === owner.group;
}

export function taskFilterOf({ allocationId, task }: TaskRef, nodeId: string): string[] {
  return [`${nodeLabel}=${nodeId}`, `${allocationLabel}=${allocationId}`, `${taskLabel}=${task}`];
}

/** The task that a container with these labels runs, if it is this node's. */
export function ownTaskOf(labels: Labels | null, nodeId: string): TaskRef | undefined {
  const allocationId = labels?.[allocationLabel];
  const task = labels?.[taskLabel];
  return isOwn(labels, nodeId) && allocationId && task ? { allocationId, task } : undefined;
}

export function holderLabelsOf(allocationId: string, nodeId: string): Labels {
  return { [formatLabel]: String(labelsFormat), [nodeLabel]: nodeId, [holderLabel]: allocationId };
}

/** The allocation whose network a container with these labels holds, if it is this node's. */
export function heldAllocationOf(labels: Labels | null, nodeId: string): string | undefined {
  return isOwn(labels, nodeId) && !labels?.[taskLabel] ? labels?.[holderLabel] : undefined;
}

function isOwn(labels: Labels | null, nodeId: string): boolean {
  return labels?.[nodeLabel] === nodeId && Number(labels[formatLabel] ?? 1) <= labelsFormat;
}

export function haveSameOwner(found: Labels | null, wanted: Labels): boolean {
  const names = [nodeLabel, allocationLabel, taskLabel, holderLabel];
  return names.every((name) => wanted[name] === undefined || found?.[name] === wanted[name]);
}
