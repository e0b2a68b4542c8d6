import { manifestData, valueAt } from '@roost/jobspec/edit/manifest';
import { isSystem, type JobSource } from '@roost/shared/job';
import type { WireRollout, WireRolloutStub, WireScaleStatus } from '@roost/shared/wire/rollout';
import { canKeepContainers } from '../../rollout/sameness.ts';
import { diagnoseDeployment, diagnoseJob } from '../../scheduler/diagnose.ts';
import { isActive, isAvailable, isLive } from '../../state/lifecycle.ts';
import type { Allocation, Deployment, JobHead, JobVersion } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { World } from '../../world.ts';
import { isObject } from '../body.ts';
import { nanoseconds } from '../wire/stamps.ts';
import { wireDiagnosis } from '../wire/standing.ts';
import { isReady, podsOf } from './pod.ts';
import { kindOf } from './source.ts';
import { wireTemplates } from './template.ts';

export function wireRolloutStub(state: State, head: JobHead): WireRolloutStub {
  const version = state.currentVersion(head);
  const { job, source } = version;
  const { periodic } = job;
  const live = liveAllocations(state, head);
  const ready = live.filter((allocation) => isReady(state, allocation));
  return {
    Kind: kindOf(job, source),
    ...(periodic && {
      Schedule: { Crons: periodic.crons, TimeZone: periodic.timeZone, IsEnabled: periodic.isEnabled },
    }),
    Namespace: job.namespace,
    Name: job.id,
    Type: job.type,
    Labels: source?.format === 'kubernetes' ? manifestLabels(source) : job.meta,
    Revision: version.revision,
    IsStopped: head.isStopped,
    IsPaused: head.isPaused ?? false,
    HasHeldChanges: head.held !== undefined,
    Desired: head.isStopped ? 0 : desiredCount(state, version),
    Current: live.length,
    Updated: live.filter((each) => each.jobVersion === head.version || canKeepContainers(state, each, version)).length,
    Ready: ready.length,
    Available: ready.filter(isAvailable).length,
    Groups: wireTemplates(job),
    CreateTime: nanoseconds(head.createdAtMs ?? version.submittedAtMs),
  };
}

export function wireRollout(world: World, head: JobHead): WireRollout {
  const stub = wireRolloutStub(world.state, head);
  const deployments = world.state.deploymentsOf(head.key);
  const failure = failureOf(head, deployments);
  const diagnosis = failure ? diagnoseDeployment(world, failure) : diagnoseJob(world, head.key);
  const isSettled = stub.Current === stub.Updated && stub.Available >= stub.Desired;
  const isComplete = isSettled && !head.held && !deployments.some(isActive);
  return {
    ...stub,
    Status: failure ? 'failed' : isComplete ? 'complete' : 'progressing',
    Reason: failure?.reason ?? '',
    Diagnosis: diagnosis ? wireDiagnosis(diagnosis) : null,
  };
}

export function wireScaleStatus(state: State, head: JobHead): WireScaleStatus {
  const { job } = state.currentVersion(head);
  const live = liveAllocations(state, head);
  const groups = job.groups.map(({ name, count }) => {
    const placed = live.filter(({ group }) => group === name);
    const counts = {
      Desired: count,
      Placed: placed.length,
      Running: placed.filter(({ report }) => report.phase === 'running').length,
      Healthy: placed.filter(({ health }) => health === 'healthy').length,
      Unhealthy: placed.filter(({ health }) => health === 'unhealthy').length,
      Events: null,
    };
    return [name, counts] as const;
  });
  return {
    JobID: job.id,
    Namespace: job.namespace,
    JobCreateIndex: head.createIndex,
    JobModifyIndex: head.modifyIndex,
    JobStopped: head.isStopped,
    TaskGroups: Object.fromEntries(groups),
  };
}

function liveAllocations(state: State, head: JobHead): Allocation[] {
  return [...state.allocationsOf(head.key)].filter(isLive);
}

/** A rollout that `auto_revert` took back has failed, however well the revert goes. */
function failureOf(head: JobHead, deployments: readonly Deployment[]): Deployment | undefined {
  const [latest] = deployments;
  if (latest?.status === 'failed' && latest.jobVersion === head.version) return latest;
  return deployments.find(({ revert }) => revert?.asVersion === head.version);
}

function desiredCount(state: State, { job, jobKey }: JobVersion): number {
  if (!isSystem(job.type)) return job.groups.reduce((sum, { count }) => sum + count, 0);
  const wanted = podsOf(state, jobKey).filter(
    ({ intent, nodeId }) => intent !== 'stop' && state.node(nodeId)?.status === 'ready',
  );
  const placed = new Set(wanted.map(({ group, nodeId }) => `${nodeId}/${group}`)).size;
  const planned = state.deploymentsOf(jobKey).find(isActive)?.groups ?? [];
  return Math.max(
    placed,
    planned.reduce((sum, { desiredTotal }) => sum + desiredTotal, 0),
  );
}

const labelsBySource = new WeakMap<JobSource, WireRolloutStub['Labels']>();

function manifestLabels(source: JobSource): WireRolloutStub['Labels'] {
  const known = labelsBySource.get(source);
  if (known) return known;
  const written = valueAt(manifestData(source), ['metadata', 'labels']);
  const labels = Object.fromEntries(
    Object.entries(isObject(written) ? written : {}).map(([key, value]) => [key, String(value)]),
  );
  labelsBySource.set(source, labels);
  return labels;
}
