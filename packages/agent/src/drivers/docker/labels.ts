import type { DockerConfig } from '@roost/shared/driver-config';
import type { Launch, TaskRef } from '../driver.ts';

export type Labels = Readonly<Record<string, string>>;

export const nodeLabel = 'roost.node_id';
/** A hash of all that the container was made from. */
export const specLabel = 'roost.spec';
/** On a task that has joined its allocation's holder. */
export const joinedLabel = 'roost.shares_network';
const holderLabel = 'roost.network_of';
const allocationLabel = 'roost.alloc_id';
const taskLabel = 'roost.task';

/** Nomad's names are there for log shippers and dashboards. Only ours, which come last, decide ownership. */
export function labelsOf(launch: Launch<DockerConfig>, nodeId: string, nodeName: string): Labels {
  return {
    ...launch.config.labels,
    'com.hashicorp.nomad.alloc_id': launch.allocationId,
    'com.hashicorp.nomad.job_id': launch.owner.jobId,
    'com.hashicorp.nomad.job_name': launch.owner.jobName,
    'com.hashicorp.nomad.namespace': launch.owner.namespace,
    'com.hashicorp.nomad.node_id': nodeId,
    'com.hashicorp.nomad.node_name': nodeName,
    'com.hashicorp.nomad.task_group_name': launch.owner.group,
    'com.hashicorp.nomad.task_name': launch.task,
    [nodeLabel]: nodeId,
    [allocationLabel]: launch.allocationId,
    [taskLabel]: launch.task,
  };
}

/** The task that a container with these labels runs, if it is this node's. */
export function ownTaskOf(labels: Labels | null, nodeId: string): TaskRef | undefined {
  const allocationId = labels?.[allocationLabel];
  const task = labels?.[taskLabel];
  return labels?.[nodeLabel] === nodeId && allocationId && task ? { allocationId, task } : undefined;
}

export function holderLabelsOf(allocationId: string, nodeId: string): Labels {
  return { [nodeLabel]: nodeId, [holderLabel]: allocationId };
}

/** The allocation whose network a container with these labels holds, if it is this node's. */
export function heldAllocationOf(labels: Labels | null, nodeId: string): string | undefined {
  return labels?.[nodeLabel] === nodeId && !labels[taskLabel] ? labels[holderLabel] : undefined;
}

export function haveSameOwner(found: Labels | null, wanted: Labels): boolean {
  const names = [nodeLabel, allocationLabel, taskLabel, holderLabel];
  return names.every((name) => wanted[name] === undefined || found?.[name] === wanted[name]);
}
