import { RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { jobWords, shortId } from '@roost/shared/words';
import { stopAllocation } from '../rollout/allocations.ts';
import { startDeployment } from '../rollout/deployment.ts';
import { listOf } from '../scheduler/anchors/anchor-set.ts';
import { anchorsHolding, moveCommand } from '../scheduler/anchors/explain.ts';
import { activeTargets } from '../scheduler/explain.ts';
import { misplacedIn } from '../scheduler/service/rebalance.ts';
import { amendAllocation } from '../state/changes.ts';
import { isActive, isLive } from '../state/lifecycle.ts';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { requireJob } from './jobs.ts';
import { issueReceipt, type Receipt } from './receipts.ts';

/** The scheduler then replaces it, as it would any that is missing. */
export function stopAllocationByHand(transaction: Transaction, id: string): Receipt {
  const { allocation, job } = requireAllocation(transaction.state, id);
  if (isLive(allocation))
    transaction.apply([stopAllocation(allocation, 'an operator stopped it', transaction.context.nowMs)]);
  return issueReceipt(transaction, job, 'alloc-stop');
}

/** Lets an instance leave the node that has its data. The data stays where it is. */
export function releaseAllocation(transaction: Transaction, id: string): Receipt {
  const { state, context } = transaction;
  const { allocation, job } = requireAllocation(state, id);
  const holding = anchorsHolding(state, allocation);
  if (holding.length > 0) {
    const why = `it must stay with the other groups and the volumes of ${listOf('anchor', holding)}`;
    throw new RoostError('conflict', `Cannot release allocation ${shortId(id)}: ${why}.`, {
      hint: `To move them all, without the data: ${moveCommand}`,
    });
  }
  const isSameInstance = ({ group, index }: Allocation): boolean =>
    index === allocation.index && (group === allocation.group || !job.groups.some(({ name }) => name === group));
  const tied = [...state.allocationsOf(allocation.jobKey)].filter((each) => each.hasData && isSameInstance(each));
  if (tied.length === 0) {
    throw new RoostError('conflict', `Cannot release allocation ${shortId(id)}: no data holds it to its node.`, {
      hint: `To have it replaced: roost alloc stop ${shortId(id)}`,
    });
  }
  transaction.apply(tied.map((each) => amendAllocation(each, { hasData: undefined }, context.nowMs)));
  return issueReceipt(transaction, job, 'alloc-stop');
}

/** Moves allocations out of zones that have too many, in a deployment of the current version. */
export function rebalanceJob(transaction: Transaction, jobKey: string): Receipt & { readonly moves: number } {
  const { state, world, context } = transaction;
  const head = requireJob(state, jobKey);
  const version = state.currentVersion(head);
  const { job } = version;
  const targets = activeTargets(world, jobKey);
  const deployment = targets.find((target) => target.deployment)?.deployment;
  const refuse = (why: string): RoostError =>
    new RoostError('conflict', `Cannot rebalance ${JSON.stringify(job.id)}: ${why}.`, {
      hint: `See where the job stands: roost job status ${jobWords(job)}`,
    });
  if (job.type !== 'service') throw refuse(`it is a ${job.type} job, and only services are moved`);
  if (head.isStopped || head.isPaused) throw refuse(`it is ${head.isStopped ? 'stopped' : 'paused'}`);
  const isMidway = targets.some((target) => world.census(target).standing().outdated > 0);
  if (deployment && (isActive(deployment) || (deployment.status === 'failed' && isMidway))) {
    throw refuse(`its latest deployment is ${deployment.status}`);
  }

  const misplaced = targets.flatMap((target) => misplacedIn(world, target));
  transaction.apply(misplaced.map((each) => amendAllocation(each, { isMisplaced: true }, context.nowMs)));
  if (misplaced.length > 0 && deployment) transaction.apply(startDeployment(world, version, context, deployment));
  return { ...issueReceipt(transaction, job, 'job-register'), moves: misplaced.length };
}

function requireAllocation(state: State, id: string): { allocation: Allocation; job: Job } {
  const allocation = state.table('allocations').get(id);
  if (allocation) return { allocation, job: state.currentVersion(requireJob(state, allocation.jobKey)).job };
  throw new RoostError('not-found', `Allocation ${JSON.stringify(id)} not found.`, {
    hint: 'List them: roost job status JOB',
  });
}
