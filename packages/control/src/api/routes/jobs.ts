import { diffJobs } from '@roost/jobspec/nomad/model/diff';
import { RoostError } from '@roost/shared/errors';
import { isPattern } from '@roost/shared/job';
import {
  placementStates,
  type WireDeregisterResponse,
  type WireSubmission,
  type WireVersionsResponse,
} from '@roost/shared/wire/job';
import { jobWords } from '@roost/shared/words';
import { requireVersion, stopJob } from '../../commands/jobs.ts';
import { diagnoseJob } from '../../scheduler/diagnose.ts';
import { explainJob } from '../../scheduler/explain.ts';
import type { Placement } from '../../scheduler/placement.ts';
import type { JobHead } from '../../state/records.ts';
import { readList, readOne } from '../blocking/read.ts';
import { standingTopics, topics } from '../blocking/topics.ts';
import { visibleSource } from '../job-secrets.ts';
import { type Call, json, type Reply, type Route, reading } from '../route.ts';
import { jobKeyFilter, jobKeyIn, requireHead } from '../scope.ts';
import { wireJob, wireJobStub, wireSummary } from '../wire/job.ts';
import { wireDiagnosis, wirePlacement } from '../wire/standing.ts';
import { readJobFilter } from './job-filter.ts';

export const jobRoutes: readonly Route[] = [
  { ...reading, path: '/v1/jobs', summary: 'List jobs', handle: (call) => listJobs(call) },
  { ...reading, path: '/v1/job/:job', summary: "Read a job's current version", handle: read },
  { ...reading, path: '/v1/job/:job/versions', summary: "List a job's versions", handle: versions },
  { ...reading, path: '/v1/job/:job/submission', summary: 'Read the text of a version', handle: submission },
  { ...reading, path: '/v1/job/:job/summary', summary: "Count a job's allocations, and diagnose it", handle: summary },
  {
    ...reading,
    path: '/v1/job/:job/placements',
    summary: 'Explain where a job stands on each node',
    handle: placements,
  },
  { method: 'DELETE', path: '/v1/job/:job', access: 'write', summary: 'Stop or purge a job', handle: stop },
];

export function listJobs(call: Call, pool?: string): Promise<Reply> {
  const passes = jobKeyFilter(call.query);
  const matches = readJobFilter(call.query.text('filter'));
  const showsMeta = call.query.flag('meta');

  return readList<JobHead>(call, {
    topics: [
      topics.all('jobs'),
      topics.all('versions'),
      topics.all('allocations'),
      topics.all('nodes'),
      topics.all('launches'),
    ],
    order: { keyOf: ({ key }) => key },
    select: ({ state }) =>
      [...state.table('jobs').values()].filter((head) => {
        const { job } = state.currentVersion(head);
        return passes(head.key) && matches(job) && job.nodePool === (pool ?? job.nodePool);
      }),
    show: (world, head) => ({
      ...wireJobStub(world, head),
      Meta: showsMeta ? world.state.currentVersion(head).job.meta : undefined,
    }),
  });
}

/** A job's status follows its allocations. */
function versionTopics(jobKey: string): string[] {
  return [topics.ofJob('jobs', jobKey), topics.ofJob('versions', jobKey), topics.ofJob('allocations', jobKey)];
}

function read(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  return readOne(call, versionTopics(jobKey), (world) => {
    const head = requireHead(world.state, jobKey);
    return wireJob(world, head, world.state.currentVersion(head));
  });
}

function versions(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  const baseVersion = call.query.count('diff_version');
  const showsDiffs = call.query.flag('diffs');
  return readOne(call, versionTopics(jobKey), (world): WireVersionsResponse => {
    const { state } = world;
    const head = requireHead(state, jobKey);
    const all = state.versionsOf(jobKey);
    const Versions = all.map((version) => wireJob(world, head, version));
    if (!showsDiffs) return { Versions, Diffs: null };
    const base = baseVersion === undefined ? undefined : requireVersion(state, jobKey, baseVersion);
    const Diffs = all.flatMap((version, position) => {
      const from = base ?? all[position + 1];
      return from ? [diffJobs(from.job, version.job, { isContextual: true })] : [];
    });
    return { Versions, Diffs };
  });
}

function submission(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  const wanted = call.query.count('version');
  return readOne(call, versionTopics(jobKey), ({ state }): WireSubmission => {
    const head = requireHead(state, jobKey);
    const { source, version, job } = requireVersion(state, jobKey, wanted ?? head.version);
    if (!source) {
      throw new RoostError('not-found', `job source not found: version ${version} was submitted without its text.`, {
        hint: `See it as JSON: roost job inspect ${jobWords(job)}`,
      });
    }
    const { text, format, variableFlags, variables } = visibleSource(call.caller, job, source);
    return { Source: text, Format: format, VariableFlags: variableFlags, Variables: variables };
  });
}

function summary(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  const { state } = call.cluster;
  const head = state.job(jobKey);
  const hasChildren = head && isPattern(state.currentVersion(head).job);
  const ofChildren = hasChildren ? [topics.all('jobs'), topics.all('allocations'), topics.one('launches', jobKey)] : [];
  return readOne(call, [...standingTopics(jobKey), ...ofChildren], (world) => {
    const counts = wireSummary(world, requireHead(world.state, jobKey));
    const diagnosis = diagnoseJob(world, jobKey);
    return { ...counts, Diagnosis: diagnosis ? wireDiagnosis(diagnosis) : null };
  });
}

function placements(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  const only = call.query.choice('state', placementStates);
  return readList<Placement>(call, {
    topics: standingTopics(jobKey),
    order: {
      keyOf: ({ group, nodeName, nodeId, allocationId = '' }) => [group, nodeName, nodeId, allocationId].join('\0'),
    },
    select: (world) => explainJob(world, requireHead(world.state, jobKey).key, only),
    show: (_, placement) => wirePlacement(placement),
  });
}

async function stop(call: Call): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  const purges = call.query.flag('purge') ?? false;
  const response = await call.cluster.execute((transaction): WireDeregisterResponse => {
    requireHead(transaction.state, jobKey);
    const { evaluationId, index } = stopJob(transaction, jobKey, { purges });
    const JobModifyIndex = transaction.state.job(jobKey)?.modifyIndex ?? index;
    return { EvalID: evaluationId, EvalCreateIndex: index, JobModifyIndex, Index: index };
  });
  return json(response, response.Index);
}
