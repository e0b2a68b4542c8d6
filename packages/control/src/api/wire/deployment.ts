import { partsOfJobKey } from '@roost/shared/job';
import type { WireDeployment, WireDeploymentGroup } from '@roost/shared/wire/deployment';
import { diagnoseDeployment } from '../../scheduler/diagnose.ts';
import type { Deployment, GroupProgress } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { World } from '../../world.ts';
import { nanoseconds, wireDate, wireIndexes } from './stamps.ts';
import { wireDiagnosis } from './standing.ts';

export function wireDeployment(world: World, deployment: Deployment): WireDeployment {
  const { state } = world;
  const { namespace, jobId } = partsOfJobKey(deployment.jobKey);
  const diagnosis = diagnoseDeployment(world, deployment);
  const versionIndex = state.version(deployment.jobKey, deployment.jobVersion)?.createIndex ?? 0;
  return {
    ID: deployment.id,
    Namespace: namespace,
    JobID: jobId,
    JobVersion: deployment.jobVersion,
    JobModifyIndex: versionIndex,
    JobSpecModifyIndex: versionIndex,
    JobCreateIndex: state.job(deployment.jobKey)?.createIndex ?? 0,
    IsMultiregion: false,
    Status: deployment.status,
    StatusDescription: diagnosis.summary,
    TaskGroups: Object.fromEntries(deployment.groups.map((group) => [group.name, wireGroup(state, deployment, group)])),
    Diagnosis: wireDiagnosis(diagnosis),
    RevertedToVersion: deployment.revert?.toVersion ?? null,
    RevertJobVersion: deployment.revert?.asVersion ?? null,
    CreateTime: nanoseconds(deployment.createdAtMs),
    ModifyTime: nanoseconds(deployment.modifiedAtMs),
    ...wireIndexes(deployment),
  };
}

function wireGroup(state: State, deployment: Deployment, group: GroupProgress): WireDeploymentGroup {
  const { job } = state.version(deployment.jobKey, deployment.jobVersion) ?? {};
  const update = job?.groups.find(({ name }) => name === group.name)?.update;
  return {
    AutoRevert: update?.autoRevert ?? false,
    AutoPromote: update?.autoPromote ?? false,
    Promoted: group.isPromoted && group.desiredCanaries > 0,
    ProgressDeadline: nanoseconds(update?.progressDeadlineMs ?? 0),
    RequireProgressBy: wireDate(group.deadlineAtMs),
    PlacedCanaries: group.desiredCanaries > 0 ? canaryIds(state, deployment, group.name) : [],
    DesiredCanaries: group.desiredCanaries,
    DesiredTotal: group.desiredTotal,
    PlacedAllocs: group.placed,
    HealthyAllocs: group.healthy,
    UnhealthyAllocs: group.unhealthy,
    AvailableCanaries: group.availableCanaries,
  };
}

function canaryIds(state: State, deployment: Deployment, groupName: string): string[] {
  return [...state.allocationsOf(deployment.jobKey)]
    .filter(({ deploymentId, group }) => deploymentId === deployment.id && group === groupName)
    .filter(({ role }) => role === 'canary' || role === 'promoted')
    .map(({ id }) => id);
}
