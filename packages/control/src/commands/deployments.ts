import { RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { jobWords } from '@roost/shared/words';
import { failDeployment, promoteGroups, startDeployment } from '../rollout/deployment.ts';
import { resubmit } from '../rollout/versions.ts';
import { whyNotPromotable } from '../scheduler/diagnose.ts';
import { amendAllocation, amendDeployment } from '../state/changes.ts';
import { awaitsPromotion, isActive, isLive } from '../state/lifecycle.ts';
import type { Deployment } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { requireJob, requireVersion } from './jobs.ts';
import { issueReceipt, type Receipt } from './receipts.ts';

/** Promotes the named groups, or all that have canaries. */
export function promote(transaction: Transaction, id: string, groupNames?: readonly string[]): Receipt {
  const { state, world, context } = transaction;
  const { deployment, job } = requireActive(state, id, 'promote');
  const refuse = (why: string, hint?: string): RoostError =>
    new RoostError('conflict', `Cannot promote ${JSON.stringify(job.id)}: ${why}.`, { hint });
  const waiting = deployment.groups.filter(awaitsPromotion);
  if (waiting.length === 0) throw refuse('it has no canaries that await promotion');
  const names = groupNames ?? waiting.map(({ name }) => name);
  for (const name of names) {
    const group = waiting.find((each) => each.name === name);
    if (!group) {
      const hint = `These groups have: ${waiting.map((each) => each.name).join(', ')}.`;
      throw refuse(`it has no group ${JSON.stringify(name)} with canaries that await promotion`, hint);
    }
    if (group.availableCanaries < group.desiredCanaries) {
      const { reason, hint } = whyNotPromotable(world, deployment, group);
      throw refuse(reason, hint);
    }
  }
  transaction.apply(promoteGroups(state, deployment, names, context.nowMs));
  return issueReceipt(transaction, job, 'deployment-watcher');
}

export function setPaused(transaction: Transaction, id: string, isPaused: boolean): Receipt {
  const { deployment, job } = requireActive(transaction.state, id, isPaused ? 'pause' : 'resume');
  const status = isPaused ? 'paused' : 'running';
  if (deployment.status !== status) {
    transaction.apply([amendDeployment(deployment, { status }, transaction.context.nowMs)]);
  }
  return issueReceipt(transaction, job, 'deployment-watcher');
}

export function fail(transaction: Transaction, id: string): Receipt {
  const { state, context } = transaction;
  const { deployment, job } = requireActive(state, id, 'fail');
  transaction.apply(failDeployment(state, deployment, { reason: 'an operator marked it as failed' }, context.nowMs));
  return issueReceipt(transaction, job, 'deployment-watcher');
}

/** Starts a new deployment of a failed one's version. After a revert, that version comes back under a new number. */
export function retry(transaction: Transaction, id: string): Receipt {
  const { state, context } = transaction;
  const deployment = requireDeployment(state, id);
  const head = requireJob(state, deployment.jobKey);
  const version = requireVersion(state, deployment.jobKey, deployment.jobVersion);
  const refuse = (why: string): RoostError =>
    new RoostError('conflict', `Cannot retry this deployment of ${JSON.stringify(version.job.id)}: ${why}.`, {
      hint: `See where the job stands: roost job status ${jobWords(version.job)}`,
    });
  if (deployment.status !== 'failed') throw refuse(`it is ${deployment.status}, not failed`);
  if (head.isStopped) throw refuse('the job is stopped');
  if (head.version === deployment.revert?.asVersion) transaction.apply(resubmit(head, version, context.nowMs));
  else if (state.deploymentsOf(head.key)[0]?.id !== id || head.version !== version.version) {
    throw refuse('the job has been deployed again since');
  } else transaction.apply(startDeployment(transaction.world, version, context, deployment));
  return issueReceipt(transaction, version.job, 'deployment-watcher');
}

/** An operator's verdict, which `health_check = "manual"` waits for. */
export function setAllocationHealth(
  transaction: Transaction,
  id: string,
  verdicts: ReadonlyMap<string, 'healthy' | 'unhealthy'>,
): Receipt {
  const { state, context } = transaction;
  const { job } = requireActive(state, id, 'set the health of');
  for (const [allocationId, health] of verdicts) {
    const allocation = state.table('allocations').get(allocationId);
    if (allocation?.deploymentId !== id || !isLive(allocation)) {
      throw new RoostError('invalid', `This deployment has no live allocation ${JSON.stringify(allocationId)}.`);
    }
    const patch = { health, healthReason: 'an operator said so', judgedAtMs: context.nowMs, holdsTurn: false };
    transaction.apply([amendAllocation(allocation, patch, context.nowMs)]);
  }
  return issueReceipt(transaction, job, 'deployment-watcher');
}

export function requireDeployment(state: State, id: string): Deployment {
  const deployment = state.table('deployments').get(id);
  if (deployment) return deployment;
  throw new RoostError('not-found', `Deployment ${JSON.stringify(id)} not found.`, {
    hint: 'List them: roost deployment list',
  });
}

function requireActive(state: State, id: string, verb: string): { deployment: Deployment; job: Job } {
  const deployment = requireDeployment(state, id);
  const { job } = state.currentVersion(requireJob(state, deployment.jobKey));
  if (isActive(deployment)) return { deployment, job };
  const name = JSON.stringify(job.id);
  throw new RoostError('conflict', `Cannot ${verb} this deployment of ${name}: it has ended as ${deployment.status}.`, {
    hint: `See where the job stands: roost job status ${jobWords(job)}`,
  });
}
