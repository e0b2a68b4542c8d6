import { stringMap } from '@roost/shared/data';
import { RoostError } from '@roost/shared/errors';
import { jobKeyOf } from '@roost/shared/job';
import type { WireLaunchResponse } from '@roost/shared/wire/operations';
import * as v from 'valibot';
import { dispatchJob, forceLaunch, type Launched } from '../../launch/commands.ts';
import type { Transaction } from '../../transaction.ts';
import { indexSchema, readBody, text } from '../body.ts';
import { type Call, json, type Reply, type Route, writing } from '../route.ts';
import { jobKeyIn, requireHead } from '../scope.ts';

export const launchRoutes: readonly Route[] = [
  { ...writing, path: '/v1/job/:job/dispatch', summary: 'Run a parameterized job once', handle: dispatch },
  {
    ...writing,
    path: '/v1/job/:job/periodic/force',
    summary: 'Launch a periodic job now',
    handle: (call) => launch(call, forceLaunch),
  },
];

const dispatchSchema = v.object({
  JobID: text,
  Payload: text,
  Meta: v.nullish(stringMap, {}),
  IdPrefixTemplate: text,
  Priority: v.nullish(indexSchema, 0),
});

async function dispatch(call: Call): Promise<Reply> {
  const { JobID, Payload, Meta, IdPrefixTemplate, Priority } = await readBody(call.request, dispatchSchema);
  if (JobID && JobID !== call.id)
    throw new RoostError('invalid', 'The "JobID" in the body is not the one in the path.');
  if (Priority > 100) throw new RoostError('invalid', 'In the request body, "Priority" should be at most 100.');
  const request = {
    payload: decodePayload(Payload),
    meta: Meta,
    idempotencyToken: call.query.text('idempotency_token'),
    idPrefix: IdPrefixTemplate,
    priority: Priority || undefined,
  };
  return launch(call, (transaction, jobKey) => dispatchJob(transaction, jobKey, request));
}

/** Node would skip what is not base64, and hand the job a garbled payload. The base64 program breaks its lines. */
function decodePayload(base64: string): Buffer {
  const payload = Buffer.from(base64, 'base64');
  if (payload.toString('base64') === base64.replace(/[\r\n]/g, '')) return payload;
  throw new RoostError('invalid', 'In the request body, "Payload" should be base64.');
}

async function launch(call: Call, command: (transaction: Transaction, jobKey: string) => Launched): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  const response = await call.cluster.execute((transaction): WireLaunchResponse => {
    requireHead(transaction.state, jobKey);
    const { child, evaluationId, isNew } = command(transaction, jobKey);
    const { createIndex } = requireHead(transaction.state, jobKeyOf(child.namespace, child.id));
    return {
      DispatchedJobID: child.id,
      EvalID: evaluationId ?? '',
      EvalCreateIndex: evaluationId ? createIndex : 0,
      JobCreateIndex: createIndex,
      Index: createIndex,
      IsNew: isNew,
    };
  });
  return json(response, response.Index);
}
