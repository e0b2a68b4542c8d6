import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import { shortId } from '@roost/shared/words';
import { text, toggle } from '../flags.ts';
import { inform } from '../terminal/output.ts';
import type { Api } from './api.ts';
import { findAllocation, findJob, jobArguments, jobRoute } from './find.ts';

export const jobFlag = toggle('the argument names a job; use its newest running allocation');
export const taskFlag = text('name', 'the task, when the group has several');

export async function chooseAllocation(api: Api, word: string, isJob = false): Promise<WireAllocationStub> {
  if (!isJob) return findAllocation(api, word);
  const job = await findJob(api, word);
  const allocations = await api.get<WireAllocationStub[]>(jobRoute(job, '/allocations'));
  const allocation = allocations.find(({ ClientStatus }) => ClientStatus === 'running') ?? allocations[0];
  if (!allocation) {
    throw new RoostError('not-found', `The job ${JSON.stringify(job.ID)} has no allocations.`, {
      hint: `See why: roost job status ${jobArguments(job)}`,
    });
  }
  if (allocations.length > 1) inform([`Using allocation ${shortId(allocation.ID)}, on ${allocation.NodeName}.`]);
  return allocation;
}

export function chooseTask(allocation: WireAllocationStub, wanted: string | undefined): string {
  const tasks = Object.keys(allocation.AllocatedResources.Tasks);
  const task = wanted ?? (tasks.length === 1 ? tasks[0] : undefined);
  if (task !== undefined && tasks.includes(task)) return task;
  const problem = wanted === undefined ? 'several tasks' : `no task ${JSON.stringify(wanted)}`;
  throw new RoostError('invalid', `Allocation ${shortId(allocation.ID)} has ${problem}.`, {
    hint: (wanted && didYouMean(wanted, tasks)) || `Name one with -task: ${tasks.join(', ')}.`,
  });
}
