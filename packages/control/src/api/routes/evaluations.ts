import { jobKeyOf } from '@roost/shared/job';
import type { Evaluation } from '../../state/records.ts';
import { readList, readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { newestFirst } from '../page.ts';
import type { Call, Reply, Route } from '../route.ts';
import { jobKeyIn, listFilter, requireRecord } from '../scope.ts';
import { wireEvaluation } from '../wire/evaluation.ts';

export const evaluationRoutes: readonly Route[] = [
  { method: 'GET', path: '/v1/evaluations', access: 'read', summary: 'List evaluations', handle: list },
  { method: 'GET', path: '/v1/evaluation/:id', access: 'read', summary: 'Read an evaluation', handle: read },
  {
    method: 'GET',
    path: '/v1/job/:job/evaluations',
    access: 'read',
    summary: "List a job's evaluations",
    handle: ofJob,
  },
];

function read(call: Call): Promise<Reply> {
  return readOne(call, [topics.one('evaluations', call.id)], ({ state }) =>
    wireEvaluation(requireRecord(state, 'evaluations', call.id)),
  );
}

function list(call: Call): Promise<Reply> {
  const passes = listFilter(call.query);
  const wantedJobId = call.query.text('job');
  const wantsComplete = (call.query.text('status') ?? 'complete') === 'complete';
  return listWhere(
    call,
    topics.all('evaluations'),
    ({ namespace, id, jobId }) => wantsComplete && passes(namespace, id) && jobId === (wantedJobId ?? jobId),
  );
}

function ofJob(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  return listWhere(
    call,
    topics.ofJob('evaluations', jobKey),
    (each) => jobKeyOf(each.namespace, each.jobId) === jobKey,
  );
}

function listWhere(call: Call, topic: string, passes: (evaluation: Evaluation) => boolean): Promise<Reply> {
  return readList<Evaluation>(call, {
    topics: [topic],
    order: newestFirst,
    select: ({ state }) => [...state.table('evaluations').values()].filter(passes),
    show: (_, evaluation) => wireEvaluation(evaluation),
  });
}
