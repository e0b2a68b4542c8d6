import { isSystem, partsOfJobKey } from '@roost/shared/job';
import { counted, jobWords, shortId } from '@roost/shared/words';
import { awaitedAllocationOf, describeAttendance } from '../gateway/attendance.ts';
import type { Outlook } from '../rollout/decision.ts';
import { isPromotable, isReadyForPromotion } from '../rollout/progress.ts';
import type { Target } from '../rollout/target.ts';
import { awaitsPromotion, isAvailable, isLive } from '../state/lifecycle.ts';
import type { Allocation, Deployment, GroupProgress, Obstacle } from '../state/records.ts';
import { activeTargets, explainJob, shortfallsOf } from './explain.ts';
import { describeTrouble } from './placement.ts';
import { isShortage } from './room.ts';
import { schedulerOf } from './schedulers.ts';
import { whyNotStart } from './service/start-order.ts';

/** What a job is waiting for or why it stopped, and what to do next. */
export interface Diagnosis {
  /** A sentence. */
  readonly summary: string;
  /** A sentence that ends in a command. */
  readonly hint?: string;
  /** Nothing more happens until someone acts. */
  readonly needsOperator: boolean;
}

export function diagnoseDeployment(outlook: Outlook, deployment: Deployment): Diagnosis {
  const id = shortId(deployment.id);
  switch (deployment.status) {
    case 'successful':
      return { summary: 'Deployment completed successfully', needsOperator: false };
    case 'cancelled':
      return { summary: `Cancelled because ${deployment.reason}`, needsOperator: false };
    case 'paused':
      return { summary: 'Deployment is paused', hint: `Carry on: roost deployment resume ${id}`, needsOperator: true };
    case 'failed':
      return diagnoseFailure(outlook, deployment);
    case 'running':
      return diagnoseOutage(outlook, deployment.jobKey) ?? diagnoseRunning(outlook, deployment);
  }
}

/** Nothing when the job is stopped or all is well. */
export function diagnoseJob(outlook: Outlook, jobKey: string): Diagnosis | undefined {
  const deployment = activeTargets(outlook, jobKey).find((target) => target.deployment)?.deployment;
  if (deployment && deployment.status !== 'successful') return diagnoseDeployment(outlook, deployment);
  const failing = explainJob(outlook, jobKey, 'failing');
  const first = failing.find(({ hasGivenUp }) => hasGivenUp) ?? failing[0];
  if (!first)
    return diagnoseOutage(outlook, jobKey) ?? diagnoseLack(outlook, jobKey) ?? diagnoseStartOrder(outlook, jobKey);
  const look = `See why: roost alloc status ${shortId(first.allocationId ?? '')}`;
  const others = failing.length > 1 ? ` and ${failing.length - 1} more` : '';
  return {
    summary: `Group "${first.group}" is failing on ${first.nodeName}${others}: ${first.reason}`,
    hint: first.hasGivenUp ? `Run it again with "roost rollout restart ${wordsFor(jobKey)}". ${look}` : look,
    needsOperator: first.hasGivenUp === true,
  };
}

export function whyNotPromotable(
  outlook: Outlook,
  deployment: Deployment,
  group: GroupProgress,
): { reason: string; hint: string } {
  for (const allocation of outlook.state.allocationsOf(deployment.jobKey)) {
    const isCanary =
      allocation.deploymentId === deployment.id && allocation.group === group.name && allocation.role === 'canary';
    if (!isCanary || !isLive(allocation) || isAvailable(allocation)) continue;
    return {
      reason: `its canary on ${nodeNameOf(outlook, allocation)} ${describeTrouble(allocation)}`,
      hint: seeWhy(allocation),
    };
  }
  return {
    reason: `only ${group.availableCanaries} of the ${group.desiredCanaries} canaries of group "${group.name}" have been placed`,
    hint: `Follow them: roost deployment status -monitor ${shortId(deployment.id)}`,
  };
}

function diagnoseFailure({ state }: Outlook, deployment: Deployment): Diagnosis {
  const { revert, jobKey } = deployment;
  const summary = `Failed because ${deployment.reason}`;
  // The stock Nomad CLI looks for these words to follow the revert.
  if (revert) return { summary: `${summary} - rolling back to job version ${revert.toVersion}`, needsOperator: false };
  if (state.deploymentsOf(jobKey)[0] !== deployment || state.job(jobKey)?.isStopped)
    return { summary, needsOperator: false };
  const stable = state.latestStable(jobKey);
  const back = stable ? `, go back with "roost job revert ${jobWords(stable.job)} ${stable.version}"` : '';
  const hint = `Run a corrected job${back}, or try again: roost deployment retry ${shortId(deployment.id)}`;
  return { summary, hint, needsOperator: true };
}

function diagnoseRunning(outlook: Outlook, deployment: Deployment): Diagnosis {
  const targets = activeTargets(outlook, deployment.jobKey).filter((target) => target.deployment);
  const waiting = deployment.groups.filter(awaitsPromotion);
  if (isReadyForPromotion(deployment)) {
    const count = waiting.reduce((sum, group) => sum + group.availableCanaries, 0);
    return {
      summary: `${count === 1 ? 'The canary is' : `All ${count} canaries are`} healthy, and the deployment requires manual promotion`,
      hint: `Promote it: roost deployment promote ${shortId(deployment.id)}`,
      needsOperator: true,
    };
  }
  for (const target of targets) {
    const diagnosis = diagnoseUnjudged(outlook, deployment, target);
    if (diagnosis) return diagnosis;
  }
  const shortfall = diagnoseLack(outlook, deployment.jobKey) ?? diagnoseStartOrder(outlook, deployment.jobKey);
  if (shortfall) return shortfall;
  const unready = waiting.find((group) => !isPromotable(group));
  if (!unready) return plainlyRunning;
  const { reason, hint } = whyNotPromotable(outlook, deployment, unready);
  return { summary: `It cannot be promoted yet: ${reason}`, hint, needsOperator: false };
}

const plainlyRunning: Diagnosis = { summary: 'Deployment is running', needsOperator: false };

function diagnoseUnjudged(outlook: Outlook, deployment: Deployment, target: Target): Diagnosis | undefined {
  const { unjudged, awaited: allocation } = schedulerOf(target).standing(outlook, target);
  // What it waits for says more.
  if (!allocation || (allocation.intent === 'prepare' && whyNotStart(outlook, target, allocation))) return undefined;
  const subject = `${allocation.role === 'canary' ? 'the canary' : `group "${allocation.group}"`} on ${nodeNameOf(outlook, allocation)}`;
  if (allocation.health === 'unhealthy') {
    return {
      summary: `Waiting to reschedule ${subject}, which ${describeTrouble(allocation)}`,
      hint: seeWhy(allocation),
      needsOperator: false,
    };
  }
  if (target.group.update.healthCheck === 'manual' && allocation.report.phase === 'running') {
    return {
      summary: `Waiting for an operator's verdict on ${subject}, since health_check is "manual"`,
      hint: `Send {"HealthyAllocationIDs": ["${allocation.id}"]} to /v1/deployment/allocation-health/${deployment.id}`,
      needsOperator: true,
    };
  }
  const lack =
    !isSystem(target.version.job.type) &&
    allocation.report.phase === 'prepared' &&
    allocation.intent === 'prepare' &&
    diagnoseLack(outlook, deployment.jobKey);
  if (lack) {
    const summary = `Too few instances are available to stop another. ${lack.summary}`;
    return {
      ...lack,
      summary,
      hint: `Bring them back, lower the count, or allow more with max_parallel or max_unavailable.`,
    };
  }
  const others = unjudged > 1 ? ` (and for ${unjudged - 1} more)` : '';
  const isTroubled =
    allocation.report.reason !== undefined || allocation.report.checks.some(({ status }) => status === 'failing');
  return {
    summary: `Waiting for ${subject}${others}, which ${describeTrouble(allocation)}`,
    hint: isTroubled ? seeWhy(allocation) : undefined,
    needsOperator: false,
  };
}

function diagnoseStartOrder(outlook: Outlook, jobKey: string): Diagnosis | undefined {
  const tied = activeTargets(outlook, jobKey).filter(({ group }) => group.startsAfter ?? group.anchors);
  for (const target of isPerNode(outlook, jobKey) ? [] : tied) {
    const unstarted = outlook
      .census(target)
      .instances.flatMap(({ holder, successor, canary }) => canary ?? successor ?? holder ?? [])
      .find(({ intent }) => intent === 'prepare');
    const reason = unstarted && whyNotStart(outlook, target, unstarted);
    if (reason) return { summary: `Group "${target.group.name}" has not started: ${reason}`, needsOperator: false };
  }
  return undefined;
}

function diagnoseLack(outlook: Outlook, jobKey: string): Diagnosis | undefined {
  return diagnoseShortfall(outlook, jobKey) ?? diagnoseAbsence(outlook, jobKey);
}

function diagnoseOutage({ state }: Outlook, jobKey: string): Diagnosis | undefined {
  const allocation = awaitedAllocationOf(state, jobKey);
  const node = allocation && state.node(allocation.nodeId);
  if (!node) return undefined;
  const summary = `Group "${allocation.group}" has an allocation on ${node.name}, which is disconnected`;
  return { summary, hint: describeAttendance(node), needsOperator: false };
}

function diagnoseAbsence(outlook: Outlook, jobKey: string): Diagnosis | undefined {
  const [absent] = isPerNode(outlook, jobKey) ? [] : explainJob(outlook, jobKey, 'unreachable');
  if (!absent) return undefined;
  return {
    summary: `Group "${absent.group}" has an allocation on ${absent.nodeName}: ${absent.reason}`,
    needsOperator: false,
  };
}

function isPerNode(outlook: Outlook, jobKey: string): boolean {
  return activeTargets(outlook, jobKey).some(({ version }) => isSystem(version.job.type));
}

/** The reasons of nodes that the job would otherwise take say more than those of nodes that it never asked for. */
const mostTelling: readonly Obstacle['kind'][] = [
  'data',
  'port',
  'memory',
  'cpu',
  'down',
  'ineligible',
  'driver',
  'consent',
  'constraint',
  'pool',
  'datacenter',
];

function diagnoseShortfall(outlook: Outlook, jobKey: string): Diagnosis | undefined {
  const [shortfall] = shortfallsOf(outlook, jobKey);
  if (!shortfall) return undefined;
  const [obstacle] = shortfall.obstacles.toSorted((a, b) => mostTelling.indexOf(a.kind) - mostTelling.indexOf(b.kind));
  if (!obstacle) {
    const hint = 'Join one with the line that the server prints: roost agent --server URL --token TOKEN';
    return { summary: 'The cluster has no nodes', hint, needsOperator: true };
  }
  const perNode = isShortage(obstacle)
    ? `does not fit on ${counted(shortfall.unplaced, 'node')}`
    : 'has no node to run on';
  const what = isPerNode(outlook, jobKey) ? perNode : `has no node for ${counted(shortfall.unplaced, 'allocation')}`;
  return {
    summary: `Group "${shortfall.group}" ${what}. For ${counted(obstacle.nodes, 'node')}, ${obstacle.reason}`,
    hint: `Change the job or the nodes. Each node's reason: roost job status -verbose ${wordsFor(jobKey)}`,
    needsOperator: true,
  };
}

function wordsFor(jobKey: string): string {
  const { namespace, jobId } = partsOfJobKey(jobKey);
  return jobWords({ namespace, id: jobId });
}

function seeWhy(allocation: Allocation): string {
  return `See why: roost alloc status ${shortId(allocation.id)}`;
}

function nodeNameOf({ state }: Outlook, { nodeId }: Allocation): string {
  return state.node(nodeId)?.name ?? nodeId;
}
