import { partsOfJobKey } from '@roost/shared/job';
import { compareText } from '@roost/shared/text-order';
import type { WireJobConcern, WireOverview } from '@roost/shared/wire/overview';
import { isReadyForPromotion } from '../../rollout/progress.ts';
import { type Diagnosis, diagnoseDeployment, diagnoseJob } from '../../scheduler/diagnose.ts';
import { explainJob } from '../../scheduler/explain.ts';
import { isLive } from '../../state/lifecycle.ts';
import type { Deployment, JobHead } from '../../state/records.ts';
import type { World } from '../../world.ts';
import { wireDiagnosis } from './standing.ts';

const mostDownNodes = 10;
const revertShownMs = 24 * 3_600_000;

export function wireOverview(world: World, heads: readonly JobHead[], nowMs: number): WireOverview {
  const { state } = world;
  const active = heads.filter(({ isStopped }) => !isStopped).sort((a, b) => compareText(a.key, b.key));
  const nodes = [...state.table('nodes').values()];
  const down = nodes.filter(({ status }) => status === 'down').sort((a, b) => compareText(a.name, b.name));
  const running = heads
    .flatMap(({ key }) => [...state.allocationsOf(key)])
    .filter((each) => isLive(each) && each.report.phase === 'running' && state.node(each.nodeId)?.status === 'ready');
  return {
    Jobs: active.flatMap((head) => wireConcern(world, head, nowMs) ?? []),
    DownNodes: down
      .slice(0, mostDownNodes)
      .map((node) => ({ ID: node.id, Name: node.name, SinceMs: node.statusSinceMs })),
    Counts: {
      Jobs: active.filter((head) => !state.currentVersion(head).job.parentId).length,
      RunningAllocations: running.length,
      Nodes: nodes.length,
      DownNodes: down.length,
      DrainingNodes: nodes.filter(({ drain }) => drain?.status === 'draining').length,
    },
  };
}

function wireConcern(world: World, head: JobHead, nowMs: number): WireJobConcern | undefined {
  const concern = concernOf(world, head, nowMs);
  if (!concern) return undefined;
  const { kind, diagnosis, deployment } = concern;
  const { namespace, jobId } = partsOfJobKey(head.key);
  return {
    Namespace: namespace,
    JobID: jobId,
    Kind: kind,
    Diagnosis: wireDiagnosis(diagnosis),
    Deployment: deployment
      ? {
          ID: deployment.id,
          JobVersion: deployment.jobVersion,
          HealthyAllocs: deployment.groups.reduce((sum, group) => sum + group.healthy, 0),
          DesiredTotal: deployment.groups.reduce((sum, group) => sum + group.desiredTotal, 0),
        }
      : null,
    Version: head.version,
    StableVersion: world.state.latestStable(head.key)?.version ?? null,
  };
}

interface Concern {
  readonly kind: WireJobConcern['Kind'];
  readonly diagnosis: Diagnosis;
  readonly deployment?: Deployment;
}

function concernOf(world: World, head: JobHead, nowMs: number): Concern | undefined {
  const deployments = world.state.deploymentsOf(head.key);
  const diagnosis = diagnoseJob(world, head.key);
  if (!diagnosis) {
    const failed = deployments.find(({ revert }) => revert?.asVersion === head.version);
    if (!failed || nowMs - failed.modifiedAtMs > revertShownMs) return undefined;
    return { kind: 'reverted', diagnosis: diagnoseDeployment(world, failed), deployment: failed };
  }
  const [deployment] = deployments;
  switch (deployment?.jobVersion === head.version && deployment.status) {
    case 'paused':
      return { kind: 'paused', diagnosis, deployment };
    case 'failed':
      return { kind: 'failed', diagnosis, deployment };
    case 'running': {
      if (deployment && isReadyForPromotion(deployment)) return { kind: 'promotable', diagnosis, deployment };
      return { kind: diagnosis.needsOperator ? 'stuck' : 'rolling', diagnosis, deployment };
    }
    default: {
      if (!diagnosis.needsOperator) return { kind: 'troubled', diagnosis };
      const hasGivenUp = explainJob(world, head.key, 'failing').some((each) => each.hasGivenUp);
      return { kind: hasGivenUp ? 'given-up' : 'stuck', diagnosis };
    }
  }
}
