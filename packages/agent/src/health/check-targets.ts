import type { Check, Service } from '@roost/shared/job';
import type { AllocationView, TaskView } from '../runner/allocation-status.ts';
import type { AllocationPlan } from '../runner/plan.ts';
import type { Endpoint } from './probe.ts';

export interface CheckTarget {
  readonly service: string;
  readonly task: string | undefined;
  readonly check: Check;
  /** Absent while there is nothing to probe. */
  readonly endpoint: Endpoint | { readonly problem: string } | undefined;
  /** When its tasks started. A result from before a restart says nothing about the new process. */
  readonly starts: readonly (number | undefined)[];
}

/** Every check of an allocation, with where to send it now. */
export function checkTargets({ plan, tasks }: AllocationView): CheckTarget[] {
  if (!plan) return [];
  const targetsOf = (services: readonly Service[], subjects: readonly TaskView[], task?: string): CheckTarget[] => {
    const isUp = subjects.every(({ seen }) => seen?.state === 'running');
    const starts = subjects.map(({ record }) => record.run?.startedAtMs);
    return services.flatMap((service) =>
      service.checks.map((check) => {
        const endpoint = isUp ? endpointOf(check, service, plan, subjects) : undefined;
        return { service: service.name, task, check, endpoint, starts };
      }),
    );
  };
  return [
    ...targetsOf(plan.services, tasks),
    ...tasks.flatMap((task) => targetsOf(plan.tasks.get(task.record.name)?.services ?? [], [task], task.record.name)),
  ];
}

/** As in Nomad, a check goes to the host's address unless its own `address_mode` asks for the container's. */
function endpointOf(
  check: Check,
  service: Service,
  plan: AllocationPlan,
  subjects: readonly TaskView[],
): NonNullable<CheckTarget['endpoint']> {
  const label = check.port || service.port;
  const assigned = plan.assignment.ports.find((port) => port.label === label);
  const wantsContainer = check.addressMode === 'driver' || check.addressMode === 'alloc';
  const addresses = subjects.map(({ seen }) => (seen?.state === 'running' ? seen.address : undefined));
  const containerAddress = wantsContainer ? addresses.find(Boolean) : undefined;
  const host = containerAddress ?? plan.hostAddress;
  if (assigned) return { host, port: (containerAddress && assigned.to) || assigned.hostPort };
  if (/^[1-9]\d*$/.test(label) && Number(label) <= 65_535) return { host, port: Number(label) };
  return { problem: label ? `the group has no port "${label}"` : 'neither the check nor its service names a port' };
}
