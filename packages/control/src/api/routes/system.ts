import { RoostError } from '@roost/shared/errors';
import * as v from 'valibot';
import { issueReceipt } from '../../commands/receipts.ts';
import { remove } from '../../state/changes.ts';
import { forgetJob } from '../../state/collect.ts';
import { awaitsRetry, isOccupying } from '../../state/lifecycle.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { jobKeyIn, requireHead } from '../scope.ts';

export const systemRoutes: readonly Route[] = [
  { method: 'PUT', path: '/v1/system/gc', access: 'operator', summary: 'Forget what was stopped', handle: collect },
  { method: 'PUT', path: '/v1/job/:job/evaluate', access: 'write', summary: 'Schedule a job again', handle: evaluate },
];

/** What ended by itself stays, since it records that batch work is done. So does what marks a node as holding data. */
async function collect({ cluster }: Call): Promise<Reply> {
  const index = await cluster.execute((transaction) => {
    const { state } = transaction;
    for (const { key, isStopped } of [...state.table('jobs').values()]) {
      const allocations = [...state.allocationsOf(key)];
      const over = allocations.filter((each) => !isOccupying(each) && !each.hasData);
      const replaced = over.filter((each) => each.intent === 'stop' && !awaitsRetry(each));
      const isOver = isStopped && over.length === allocations.length;
      transaction.apply(isOver ? forgetJob(state, key) : replaced.map(({ id }) => remove('allocations', id)));
    }
    return transaction.finalIndex;
  });
  return json({}, index);
}

const evaluateSchema = v.object({ EvalOptions: v.nullish(v.object({ ForceReschedule: v.nullish(v.boolean()) })) });

async function evaluate(call: Call): Promise<Reply> {
  const { EvalOptions } = await readBody(call.request, evaluateSchema);
  if (EvalOptions?.ForceReschedule) {
    throw new RoostError('unsupported', '"ForceReschedule" is not supported.', {
      hint: 'Failed allocations are replaced by the reschedule block. After a failed rollout: roost deployment retry',
    });
  }
  const jobKey = jobKeyIn(call);
  const { evaluationId, index } = await call.cluster.execute((transaction) => {
    const { job } = transaction.state.currentVersion(requireHead(transaction.state, jobKey));
    return issueReceipt(transaction, job, 'job-register');
  });
  return json({ EvalID: evaluationId, EvalCreateIndex: index }, index);
}
