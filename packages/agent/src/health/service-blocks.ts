import type { ServiceReport } from '@roost/shared/allocation';
import type { Service } from '@roost/shared/service';
import { expandServiceName } from '@roost/shared/service-names';
import { type AllocationView, isUp, longRunningTasks, type TaskView } from '../runner/lifecycle.ts';
import type { AllocationPlan } from '../runner/plan.ts';
import { hasOwnNetwork, locatePort, tasksBehind } from './addresses.ts';

/** A `service` block of an allocation, with its name filled in. */
export interface ServiceBlock {
  readonly service: Service;
  /** Absent for the group's own. */
  readonly task: string | undefined;
  /** The tasks that answer for it. */
  readonly subjects: readonly TaskView[];
}

export function serviceBlocks(view: AllocationView): ServiceBlock[] {
  const { plan } = view;
  if (!plan) return [];
  const { job, group } = plan.assignment;
  const blockOf = (service: Service, subjects: readonly TaskView[], task?: string): ServiceBlock => {
    const name = expandServiceName(service.name, { job: job.name, group: group.name, task });
    return { service: { ...service, name }, task, subjects };
  };
  const tasks = longRunningTasks(view);
  return [
    ...plan.services.map((service) => blockOf(service, tasksBehind(service, tasks))),
    ...view.tasks
      .filter((task) => tasks.includes(task) || isUp(task))
      .flatMap((task) => (task.plan?.services ?? []).map((service) => blockOf(service, [task], task.record.name))),
  ];
}

/** It runs, and the agent has not resolved to restart it. */
export function isServing(task: TaskView): boolean {
  return isUp(task) && task.record.run?.killReason === undefined;
}

/** Absent while none of its tasks serves. */
export function reportOf(block: ServiceBlock, plan: AllocationPlan, doChecksPass: boolean): ServiceReport | undefined {
  const { service, task, subjects } = block;
  if (!subjects.some(isServing)) return undefined;
  const { name, address, addressMode, tags = [], meta = {}, canaryTags, canaryMeta } = service;
  const isOwnAddress = addressMode === 'auto' && !address && task !== undefined && subjects.some(hasOwnNetwork);
  const { host, port } = locatePort(service.port, isOwnAddress ? 'driver' : addressMode, plan, subjects);
  const isHealthy = doChecksPass && subjects.every(isServing);
  return { name, task, address: address || host, port, tags, meta, canaryTags, canaryMeta, isHealthy };
}
