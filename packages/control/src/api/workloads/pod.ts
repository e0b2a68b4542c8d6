import { type Job, partsOfJobKey } from '@roost/shared/job';
import type { WirePod, WirePodContainer } from '@roost/shared/wire/rollout';
import { shortId } from '@roost/shared/words';
import { describeTrouble } from '../../scheduler/placement.ts';
import { isAvailable, isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { nanoseconds } from '../wire/stamps.ts';
import { podLabelsOf, wireContainer } from './template.ts';

/** Those that may still run, and those that ended by themselves and that nothing has replaced. */
export function podsOf(state: State, jobKey: string): Allocation[] {
  const allocations = [...state.allocationsOf(jobKey)];
  const replaced = new Set(allocations.map(({ previousId }) => previousId));
  return allocations.filter((each) =>
    isOccupying(each) ? !each.isLost : each.intent !== 'stop' && !replaced.has(each.id),
  );
}

/** The same as the pod's own `metadata.name`. */
function podNameOf({ jobKey, id }: Allocation): string {
  return `${partsOfJobKey(jobKey).jobId}-${shortId(id)}`;
}

export function isReady(state: State, allocation: Allocation): boolean {
  return isLive(allocation) && allocation.report.isPassing && isReachable(state, allocation);
}

export function wirePod(state: State, allocation: Allocation, showsEvents: boolean): WirePod {
  const { namespace, jobId } = partsOfJobKey(allocation.jobKey);
  const job = state.version(allocation.jobKey, allocation.jobVersion)?.job;
  const group = job?.groups.find(({ name }) => name === allocation.group);
  const node = state.node(allocation.nodeId);
  const containers = wireContainers(allocation, job, isReachable(state, allocation));
  const status =
    isReachable(state, allocation) || !isOccupying(allocation) ? statusOf(allocation, containers) : 'Unknown';
  const isFine = isAvailable(allocation) || status === 'Completed' || status === 'Terminating';
  return {
    Namespace: namespace,
    Name: podNameOf(allocation),
    AllocID: allocation.id,
    JobID: jobId,
    Labels: job && group ? podLabelsOf(job, group) : {},
    NodeName: node?.name ?? '',
    NodeAddress: node?.address ?? '',
    Status: status,
    Trouble: status === 'Unknown' ? 'is on a node that is down' : isFine ? '' : describeTrouble(allocation),
    Ports: allocation.ports.map(({ label, hostPort, to }) => `${hostPort}${to ? `->${to}` : ''} (${label})`),
    Containers: showsEvents ? containers : containers.map((container) => ({ ...container, Events: undefined })),
    CreateTime: nanoseconds(allocation.createdAtMs),
  };
}

function isReachable(state: State, { nodeId }: Allocation): boolean {
  return state.node(nodeId)?.status === 'ready';
}

function wireContainers(allocation: Allocation, job: Job | undefined, isNodeUp: boolean): WirePodContainer[] {
  if (!job) return [];
  const { report } = allocation;
  const group = job.groups.find(({ name }) => name === allocation.group);
  return (group?.tasks ?? []).map((task) => {
    const reported = report.tasks.find(({ name }) => name === task.name);
    const checks = report.checks.filter((check) => (check.task ?? task.name) === task.name);
    const isPassing = report.isPassing || checks.every(({ status }) => status === 'passing');
    return {
      ...wireContainer(task, job),
      State: reported?.state ?? 'pending',
      IsReady: isNodeUp && reported?.state === 'running' && isPassing,
      Restarts: reported?.restarts ?? 0,
      Events: (reported?.events ?? []).map(({ type, atMs, message }) => ({
        Type: type,
        Time: nanoseconds(atMs),
        Message: message,
      })),
    };
  });
}

function statusOf({ intent, report }: Allocation, containers: readonly WirePodContainer[]): string {
  if (intent === 'stop') return 'Terminating';
  if (report.phase === 'complete') return 'Completed';
  if (report.phase === 'failed') return 'Error';
  if (report.phase !== 'running') return report.reason ? 'Pending' : 'ContainerCreating';
  const hooks = containers.filter(({ IsHook }) => IsHook);
  const done = hooks.filter(({ State }) => State === 'dead').length;
  const hasStarted = containers.some(({ IsHook, State, Restarts }) => !IsHook && (State !== 'pending' || Restarts > 0));
  const isCrashing = containers.some(({ State, Restarts }) => State === 'pending' && Restarts > 0);
  if (!hasStarted && done < hooks.length) return isCrashing ? 'Init:CrashLoopBackOff' : `Init:${done}/${hooks.length}`;
  return isCrashing ? 'CrashLoopBackOff' : 'Running';
}
