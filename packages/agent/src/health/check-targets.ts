import { createHash } from 'node:crypto';
import type { DriverName } from '@roost/shared/driver-config';
import type { Check, Probe, Service } from '@roost/shared/service';
import type { Launch } from '../drivers/driver.ts';
import { type AllocationView, isUp, longRunningTasks, type TaskView } from '../runner/lifecycle.ts';
import type { AllocationPlan } from '../runner/plan.ts';
import { addressOf, locatePort, portNumberIn } from './addresses.ts';
import type { Endpoint } from './probe.ts';
import { type ServiceBlock, serviceBlocks } from './service-blocks.ts';

export interface CheckTarget extends Pick<Probe, 'check' | 'initialDelayMs' | 'failureThreshold' | 'successThreshold'> {
  readonly role: 'check' | 'readiness' | 'liveness' | 'startup';
  readonly service: string;
  readonly task: string | undefined;
  /** Absent while there is nothing to probe. */
  readonly destination: Destination | { readonly problem: string } | undefined;
  /** When its tasks started. A result from before a restart says nothing about the new process. */
  readonly starts: readonly (number | undefined)[];
  /** The wall time from which the initial delay, and the grace of `check_restart`, count. */
  readonly sinceMs: number;
  readonly variables: AllocationPlan['assignment']['variables'];
}

export type Destination = Endpoint | { readonly driver: DriverName; readonly launch: Launch };

/** Every check and probe of an allocation, with where to send it now. */
export function checkTargets(view: AllocationView): CheckTarget[] {
  const { plan } = view;
  if (!plan) return [];
  return [
    ...serviceBlocks(view).flatMap((block) => blockTargets(block, view, plan)),
    ...longRunningTasks(view).flatMap((task) => probeTargets(task, view, plan)),
  ];
}

export function blockTargets(block: ServiceBlock, view: AllocationView, plan: AllocationPlan): CheckTarget[] {
  const { service, task, subjects } = block;
  const starts = subjects.map(({ record }) => record.run?.startedAtMs);
  const times = { starts, initialDelayMs: 0, sinceMs: Math.max(0, ...starts.map((atMs) => atMs ?? 0)) };
  const areRunning = subjects.every(({ seen, record }) => seen?.state === 'running' && !record.run?.killReason);
  return service.checks.map((check) => {
    const locate = (): CheckTarget['destination'] =>
      check.type === 'script' ? insideOf(check.task || task, view) : endpointOf(check, service, plan, subjects);
    const place = { destination: areRunning ? locate() : undefined, variables: plan.assignment.variables };
    const thresholds = { failureThreshold: check.failureThreshold || 1, successThreshold: check.successThreshold || 1 };
    return { role: 'check', service: service.name, task, check, ...place, ...times, ...thresholds };
  });
}

/**
 * Two targets with one key share their results. A probe's own text stays out of it, since that changes with a stored
 * variable. Keys are stored, so they are digests: a check's header may hold a secret.
 */
export function keyOf({ role, service, task, check, destination, starts }: CheckTarget): string {
  const where = destination && 'launch' in destination ? destination.launch.task : destination;
  const identity = [role, service, task, role === 'check' && check, where, starts];
  return createHash('sha256').update(JSON.stringify(identity)).digest('base64url').slice(0, 16);
}

function probeTargets(task: TaskView, view: AllocationView, plan: AllocationPlan): CheckTarget[] {
  const { name, run } = task.record;
  const isRunning = task.seen?.state === 'running' && run?.killReason === undefined;
  const isActive = { startup: !isUp(task), readiness: isUp(task), liveness: isUp(task) };
  return (['readiness', 'liveness', 'startup'] as const).flatMap((role) => {
    const probe = task.plan?.probes[role];
    if (!probe) return [];
    const destination = isRunning && isActive[role] ? probeDestination(probe.check, task, view, plan) : undefined;
    const times = { starts: [run?.startedAtMs], sinceMs: run?.startedUpAtMs ?? run?.startedAtMs ?? 0 };
    return { ...probe, ...times, role, service: name, task: name, destination, variables: plan.assignment.variables };
  });
}

function probeDestination(
  check: Check,
  task: TaskView,
  view: AllocationView,
  plan: AllocationPlan,
): CheckTarget['destination'] {
  if (check.type === 'script') return insideOf(task.record.name, view);
  const port = portNumberIn(check.port);
  return port ? { host: addressOf([task]) ?? plan.hostAddress, port } : endpointOf(check, check, plan, [task]);
}

function insideOf(name: string | undefined, { tasks }: AllocationView): CheckTarget['destination'] {
  const task = name === undefined && tasks.length === 1 ? tasks[0] : tasks.find(({ record }) => record.name === name);
  if (!task?.plan) return { problem: name ? `the group has no task "${name}"` : 'the check names no task to run in' };
  return { driver: task.record.driver, launch: { ...task.plan.launch, fetched: task.record.fetched ?? {} } };
}

/** As in Nomad, a check goes to the host's address unless its own `address_mode` asks for the container's. */
function endpointOf(
  check: Check,
  service: Pick<Service, 'port' | 'address'>,
  plan: AllocationPlan,
  subjects: readonly TaskView[],
): CheckTarget['destination'] {
  const label = check.port || service.port;
  // Every check speaks TCP, which the host does not pass on to a port that is published for UDP alone.
  const isUdp = plan.assignment.ports.some((port) => port.label === label && port.protocol === 'udp');
  const mode = isUdp && check.addressMode === 'auto' && !service.address ? 'driver' : check.addressMode;
  const { host, port } = locatePort(label, mode, plan, subjects);
  if (port) return { host: (check.addressMode === 'auto' && service.address) || host, port };
  return { problem: label ? `the group has no port "${label}"` : 'neither the check nor its service names a port' };
}
