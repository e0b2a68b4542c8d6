import { createHash } from 'node:crypto';
import type { TaskReport } from '@roost/shared/allocation';
import { partsOfJobKey } from '@roost/shared/job';
import type { Resources } from '@roost/shared/node';
import type {
  WireAllocatedResources,
  WireAllocation,
  WireAllocationHealth,
  WireAllocationStub,
  WireCheckStatus,
  WireResources,
  WireTaskState,
} from '@roost/shared/wire/allocation';
import { versionKeyOf } from '../../state/changes.ts';
import { isLive, isOccupying } from '../../state/lifecycle.ts';
import type { Allocation } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { World } from '../../world.ts';
import { clientStatusOf } from './client-status.ts';
import { wireMetric } from './evaluation.ts';
import { wireJob, wireJobOutline } from './job.ts';
import { nanoseconds, wireDate, wireIndexes } from './stamps.ts';

/** All that a stub shows beyond the allocation's own record. */
type Setting = Pick<State, 'node' | 'version'>;

/** Shows allocations among the nodes and versions of this moment. */
export function wireStubsAsOfNow(state: State): (allocation: Allocation) => WireAllocationStub {
  const [nodes, versions] = [new Map(state.table('nodes')), new Map(state.table('versions'))];
  const setting: Setting = {
    node: (id) => nodes.get(id),
    version: (jobKey, version) => versions.get(versionKeyOf(jobKey, version)),
  };
  return (allocation) => wireAllocationStub(setting, allocation);
}

export function wireAllocationStub(state: Setting, allocation: Allocation): WireAllocationStub {
  const { namespace, jobId } = partsOfJobKey(allocation.jobKey);
  const { report } = allocation;
  const clientStatus = clientStatusOf(state, allocation);
  return {
    ID: allocation.id,
    EvalID: '',
    Name: allocationNameOf(allocation),
    Namespace: namespace,
    NodeID: allocation.nodeId,
    NodeName: state.node(allocation.nodeId)?.name ?? '',
    JobID: jobId,
    JobType: state.version(allocation.jobKey, allocation.jobVersion)?.job.type ?? '',
    JobVersion: allocation.jobVersion,
    TaskGroup: allocation.group,
    DesiredStatus: allocation.intent === 'stop' ? 'stop' : 'run',
    DesiredDescription: allocation.stopReason ?? '',
    ClientStatus: clientStatus,
    ClientDescription: clientStatus === 'unknown' ? 'its node is down' : (report.reason ?? ''),
    TaskStates: Object.fromEntries(report.tasks.map((task) => [task.name, wireTaskState(task)])),
    DeploymentID: allocation.deploymentId ?? '',
    DeploymentStatus: wireHealth(allocation),
    PreviousAllocation: allocation.previousId ?? '',
    AllocatedResources: wireAllocatedResources(state, allocation),
    Phase: report.phase,
    Reason: report.reason ?? '',
    HealthReason: allocation.healthReason ?? '',
    HasData: allocation.hasData ?? false,
    CreateTime: nanoseconds(allocation.createdAtMs),
    ModifyTime: nanoseconds(allocation.modifiedAtMs),
    ...wireIndexes(allocation),
  };
}

export function allocationNameOf({ jobKey, group, index }: Allocation): string {
  return `${partsOfJobKey(jobKey).jobId}.${group}[${index}]`;
}

export function wireAllocation(world: World, allocation: Allocation): WireAllocation {
  const { state } = world;
  const head = state.job(allocation.jobKey);
  const version = state.version(allocation.jobKey, allocation.jobVersion);
  const tasks = tasksOf(state, allocation);
  return {
    ...wireAllocationStub(state, allocation),
    NextAllocation: successorOf(state, allocation),
    Job: head && version ? wireJob(world, head, version) : wireJobOutline(allocation),
    Resources: wireResources(allocation.resources),
    TaskResources: Object.fromEntries(tasks.map(({ name, resources }) => [name, wireResources(resources)])),
    Metrics: wireMetric({ nodesEvaluated: 1, obstacles: [], unplaced: 0 }),
  };
}

function successorOf(state: State, allocation: Allocation): string {
  if (isLive(allocation)) return '';
  const follows = ({ previousId }: Allocation): boolean => previousId === allocation.id;
  // Most are on the same node, which has far fewer allocations than a large job.
  const successor =
    state.allocationsOn(allocation.nodeId).find(follows) ?? [...state.allocationsOf(allocation.jobKey)].find(follows);
  return successor?.id ?? '';
}

export function wireChecks(allocation: Allocation): Record<string, WireCheckStatus> {
  const statuses = { pending: 'pending', passing: 'success', failing: 'failure' } as const;
  const checks = isOccupying(allocation) ? allocation.report.checks : [];
  return Object.fromEntries(
    checks.map((check, position) => {
      const id = createHash('sha256').update(`${allocation.id}/${position}`).digest('hex').slice(0, 32);
      const status: WireCheckStatus = {
        ID: id,
        Check: check.name,
        Group: allocationNameOf(allocation),
        Task: check.task ?? '',
        Service: check.service,
        Mode: 'healthiness',
        Status: statuses[check.status],
        Output: check.output,
        Timestamp: Math.floor(allocation.modifiedAtMs / 1000),
      };
      return [id, status];
    }),
  );
}

/** Its tasks as its version describes them, or as its agent reported them once that version is no longer kept. */
export function tasksOf(state: Setting, allocation: Allocation): readonly { name: string; resources: Resources }[] {
  const version = state.version(allocation.jobKey, allocation.jobVersion);
  const group = version?.job.groups.find(({ name }) => name === allocation.group);
  return group?.tasks ?? allocation.report.tasks.map(({ name }) => ({ name, resources: { cpuMhz: 0, memoryMiB: 0 } }));
}

function wireHealth(allocation: Allocation): WireAllocationHealth | null {
  if (!allocation.deploymentId && allocation.health === 'pending') return null;
  return {
    Healthy: allocation.health === 'pending' ? null : allocation.health === 'healthy',
    Canary: allocation.role === 'canary',
    Timestamp: wireDate(allocation.judgedAtMs),
    ModifyIndex: allocation.modifyIndex,
  };
}

function wireTaskState(task: TaskReport): WireTaskState {
  return {
    State: task.state,
    Failed: task.hasFailed,
    Restarts: task.restarts,
    StartedAt: wireDate(task.startedAtMs),
    FinishedAt: wireDate(task.finishedAtMs),
    LastRestart: wireDate(task.lastRestartAtMs),
    Events: task.events.map(({ type, atMs, message, exitCode }) => ({
      Type: type,
      Time: nanoseconds(atMs),
      DisplayMessage: message,
      Message: message,
      ExitCode: exitCode ?? 0,
      Details: Object.fromEntries(exitCode === undefined ? [] : [['exit_code', String(exitCode)]]),
    })),
  };
}

function wireResources({ cpuMhz, memoryMiB }: Resources): WireResources {
  return { CPU: cpuMhz, MemoryMB: memoryMiB, DiskMB: 0 };
}

function wireAllocatedResources(state: Setting, allocation: Allocation): WireAllocatedResources {
  const HostIP = state.node(allocation.nodeId)?.address ?? '';
  const tasks = tasksOf(state, allocation).map(({ name, resources }) => [
    name,
    { Cpu: { CpuShares: resources.cpuMhz }, Memory: { MemoryMB: resources.memoryMiB } },
  ]);
  const ports = allocation.ports.map(({ label, hostPort, to }) => ({
    Label: label,
    Value: hostPort,
    To: to ?? 0,
    HostIP,
  }));
  const Networks = ports.length > 0 ? [{ IP: HostIP, ReservedPorts: ports }] : undefined;
  return { Tasks: Object.fromEntries(tasks), Shared: { DiskMB: 0, Ports: ports, Networks } };
}
