import { jobToNomad } from '@roost/jobspec/nomad/model/to-nomad';
import { isPattern, type Job, partsOfJobKey } from '@roost/shared/job';
import type { WireGroupSummary, WireJob, WireJobState, WireJobStub, WireJobSummary } from '@roost/shared/wire/job';
import { childrenOf } from '../../launch/children.ts';
import { upcomingLaunchMs } from '../../launch/periodic.ts';
import { shortfallsOf } from '../../scheduler/explain.ts';
import { jobStatusOf } from '../../scheduler/status.ts';
import type { Allocation, JobHead, JobVersion } from '../../state/records.ts';
import type { World } from '../../world.ts';
import { clientStatusOf } from './client-status.ts';
import { nanoseconds, wireDate } from './stamps.ts';

export function wireJob(world: World, head: JobHead, version: JobVersion): WireJob {
  const { job } = version;
  return {
    ...jobToNomad(job),
    ...wireJobState(world, head, version),
    Payload: job.payloadBase64 ?? null,
    DispatchIdempotencyToken: job.idempotencyToken ?? '',
  };
}

export function wireJobStub(world: World, head: JobHead): WireJobStub {
  const version = world.state.currentVersion(head);
  return {
    ...wireJobState(world, head, version),
    Periodic: version.job.periodic !== undefined,
    ParameterizedJob: version.job.parameterized !== undefined,
    JobSummary: wireSummary(world, head),
  };
}

/** An allocation can outlive its version. Nomad's clients still look for its group and tasks in its job. */
export function wireJobOutline(allocation: Allocation): WireJob {
  const { namespace, jobId } = partsOfJobKey(allocation.jobKey);
  const tasks = allocation.report.tasks.map(({ name }) => ({ Name: name }));
  return {
    ID: jobId,
    ParentID: '',
    Name: jobId,
    Namespace: namespace,
    Type: 'system',
    Priority: 0,
    Datacenters: [],
    NodePool: '',
    Dispatched: false,
    Stop: true,
    Status: 'dead',
    StatusDescription: 'This version is no longer kept.',
    Stable: false,
    Version: allocation.jobVersion,
    SubmitTime: 0,
    CreateIndex: 0,
    ModifyIndex: 0,
    JobModifyIndex: 0,
    TaskGroups: [{ Name: allocation.group, Tasks: tasks }],
  };
}

const columns = {
  pending: 'Starting',
  running: 'Running',
  failed: 'Failed',
  complete: 'Complete',
  unknown: 'Unknown',
  lost: 'Lost',
} as const;

export function wireSummary(world: World, head: JobHead): WireJobSummary {
  const { state } = world;
  const version = state.currentVersion(head);
  const { job } = version;
  const none: WireGroupSummary = { Queued: 0, Starting: 0, Running: 0, Failed: 0, Complete: 0, Lost: 0, Unknown: 0 };
  const groups = new Map(job.groups.map(({ name }) => [name, { ...none }]));
  for (const { group, unplaced } of shortfallsOf(world, head.key)) groups.set(group, { ...none, Queued: unplaced });
  for (const allocation of state.allocationsOf(head.key)) {
    const counts = groups.get(allocation.group) ?? { ...none };
    groups.set(allocation.group, counts);
    counts[columns[clientStatusOf(state, allocation)]] += 1;
  }
  return {
    JobID: job.id,
    Namespace: job.namespace,
    Summary: Object.fromEntries(groups),
    Children: countChildren(world, job),
    NextLaunch: wireDate(head.isStopped ? undefined : upcomingLaunchMs(state, version)),
    Diagnosis: null,
    CreateIndex: head.createIndex,
    ModifyIndex: head.modifyIndex,
  };
}

function countChildren(world: World, job: Job): WireJobSummary['Children'] {
  const counts = { pending: 0, running: 0, dead: 0 };
  for (const child of isPattern(job) ? childrenOf(world.state, job) : []) counts[jobStatusOf(world, child)] += 1;
  return { Pending: counts.pending, Running: counts.running, Dead: counts.dead };
}

function wireJobState(world: World, head: JobHead, version: JobVersion): WireJobState {
  const { job } = version;
  const isCurrent = head.version === version.version;
  const isStopped = isCurrent && head.isStopped;
  const jobModifyIndex = isCurrent ? head.modifyIndex : version.createIndex;
  return {
    ID: job.id,
    ParentID: job.parentId ?? '',
    Name: job.name,
    Namespace: job.namespace,
    Type: job.type,
    Priority: job.priority,
    Datacenters: job.datacenters,
    NodePool: job.nodePool,
    Dispatched: job.parentId !== undefined && job.id.startsWith(`${job.parentId}/dispatch-`),
    Stop: isStopped,
    Status: jobStatusOf(world, head),
    StatusDescription: '',
    Stable: version.isStable,
    Version: version.version,
    SubmitTime: nanoseconds(version.submittedAtMs),
    CreateIndex: head.createIndex,
    ModifyIndex: Math.max(jobModifyIndex, version.modifyIndex),
    JobModifyIndex: jobModifyIndex,
  };
}
