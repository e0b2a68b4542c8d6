import { stringMap } from '@roost/shared/data';
import type { WireRevision } from '@roost/shared/wire/rollout';
import * as v from 'valibot';
import { replaceManifest, scaleJob, setImages } from '../../commands/edits.ts';
import { restartRollout, setJobPaused, undoRollout } from '../../commands/rollouts.ts';
import { revisionsOf } from '../../rollout/revisions.ts';
import type { Allocation, JobHead } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import type { World } from '../../world.ts';
import { readList, readOne } from '../blocking/read.ts';
import { standingTopics, topics } from '../blocking/topics.ts';
import { indexSchema, readBody } from '../body.ts';
import { type Call, json, type Reply, type Route, reading, writing } from '../route.ts';
import { jobKeyFilter, jobKeyIn, requireHead } from '../scope.ts';
import { changeCauseSchema, submit } from '../submit.ts';
import { nanoseconds } from '../wire/stamps.ts';
import { podsOf, wirePod } from '../workloads/pod.ts';
import { wireRollout, wireRolloutStub, wireScaleStatus } from '../workloads/rollout.ts';
import { wireSource } from '../workloads/source.ts';
import { wireTemplates } from '../workloads/template.ts';

export const rolloutRoutes: readonly Route[] = [
  { ...reading, path: '/v1/rollouts', summary: "Count each job's instances", handle: listRollouts },
  { ...reading, path: '/v1/pods', summary: 'List allocations as pods', handle: listPods },
  { ...reading, path: '/v1/job/:job/rollout', summary: 'Say how far a rollout is', handle: readRollout },
  { ...reading, path: '/v1/job/:job/revisions', summary: "List a job's revisions", handle: listRevisions },
  { ...reading, path: '/v1/job/:job/source', summary: 'Read a job as text to edit', handle: readSource },
  { ...reading, path: '/v1/job/:job/scale', summary: "Read a job's counts", handle: readScale },
  { ...writing, path: '/v1/job/:job/scale', summary: "Change a group's count", handle: scale },
  { ...writing, path: '/v1/job/:job/pause', summary: 'Pause or resume a job', handle: pause },
  { ...writing, path: '/v1/job/:job/undo', summary: 'Go back to a revision', handle: undo },
  { ...writing, path: '/v1/job/:job/restart', summary: "Replace a job's containers", handle: restart },
  { ...writing, path: '/v1/job/:job/images', summary: "Change a job's images", handle: images },
  { ...writing, path: '/v1/job/:job/manifest', summary: "Replace a job's manifest", handle: manifest },
];

const listTopics = (['jobs', 'versions', 'deployments', 'allocations', 'nodes'] as const).map(topics.all);

function listRollouts(call: Call): Promise<Reply> {
  return readList<JobHead>(call, {
    topics: listTopics,
    order: { keyOf: ({ key }) => key },
    select: ({ state }) => listedJobs(call, state),
    show: ({ state }, head) => wireRolloutStub(state, head),
  });
}

function listPods(call: Call): Promise<Reply> {
  const showsEvents = call.query.flag('events') ?? false;
  return readList<Allocation>(call, {
    topics: listTopics,
    order: { keyOf: ({ jobKey, id }) => `${jobKey}\0${id}` },
    select: ({ state }) => listedJobs(call, state).flatMap(({ key }) => podsOf(state, key)),
    show: ({ state }, allocation) => wirePod(state, allocation, showsEvents),
  });
}

function listedJobs({ query }: Call, state: State): JobHead[] {
  const passes = jobKeyFilter(query);
  return [...state.table('jobs').values()].filter(({ key }) => passes(key));
}

function readRollout(call: Call): Promise<Reply> {
  return readJob(call, wireRollout);
}

function listRevisions(call: Call): Promise<Reply> {
  return readJob(call, ({ state }, { key }): WireRevision[] =>
    revisionsOf(state, key)
      .reverse()
      .map(({ revision, version, changeCause = '', submittedAtMs, job }) => ({
        Revision: revision,
        Version: version,
        ChangeCause: changeCause,
        SubmitTime: nanoseconds(submittedAtMs),
        Groups: wireTemplates(job),
      })),
  );
}

function readSource(call: Call): Promise<Reply> {
  return readJob(call, ({ state }, head) => wireSource(state, head, call.caller));
}

function readScale(call: Call): Promise<Reply> {
  return readJob(call, ({ state }, head) => wireScaleStatus(state, head));
}

function readJob(call: Call, view: (world: World, head: JobHead) => unknown): Promise<Reply> {
  const jobKey = jobKeyIn(call);
  const watched = [...standingTopics(jobKey), topics.ofJob('versions', jobKey)];
  return readOne(call, watched, (world) => view(world, requireHead(world.state, jobKey)));
}

const optionalNumber = v.pipe(
  v.nullish(indexSchema),
  v.transform((value) => value ?? undefined),
);
const scaleSchema = v.object({
  Count: indexSchema,
  Target: v.nullish(v.object({ Group: v.nullish(v.string()) })),
  CurrentCount: optionalNumber,
  JobModifyIndex: optionalNumber,
});
const manifestSchema = v.object({ Source: v.string(), JobModifyIndex: optionalNumber, ChangeCause: changeCauseSchema });

async function scale(call: Call): Promise<Reply> {
  const { Count, Target, CurrentCount, JobModifyIndex } = await readBody(call.request, scaleSchema);
  const jobKey = jobKeyIn(call);
  // Nomad's clients send an index of 0 when they mean none.
  const expectations = { expectedCount: CurrentCount, expectedIndex: JobModifyIndex || undefined };
  const scaling = { group: Target?.Group || undefined, count: Count, ...expectations };
  return submit(call, jobKey, (transaction) => scaleJob(transaction, jobKey, scaling));
}

async function pause(call: Call): Promise<Reply> {
  const { Pause } = await readBody(call.request, v.object({ Pause: v.boolean() }));
  const jobKey = jobKeyIn(call);
  const { evaluationId, index, deploymentId } = await call.cluster.execute((transaction) =>
    setJobPaused(transaction, jobKey, Pause),
  );
  return json({ EvalID: evaluationId, Index: index, DeploymentID: deploymentId ?? '' }, index);
}

async function undo(call: Call): Promise<Reply> {
  const { ToRevision } = await readBody(call.request, v.object({ ToRevision: optionalNumber }));
  const jobKey = jobKeyIn(call);
  return submit(call, jobKey, (transaction) => undoRollout(transaction, jobKey, ToRevision));
}

async function restart(call: Call): Promise<Reply> {
  const { ChangeCause } = await readBody(call.request, v.object({ ChangeCause: changeCauseSchema }));
  const jobKey = jobKeyIn(call);
  return submit(call, jobKey, (transaction) => restartRollout(transaction, jobKey, ChangeCause));
}

async function images(call: Call): Promise<Reply> {
  const body = await readBody(call.request, v.object({ Images: stringMap, ChangeCause: changeCauseSchema }));
  const jobKey = jobKeyIn(call);
  const byName = new Map(Object.entries(body.Images));
  return submit(call, jobKey, (transaction) => setImages(transaction, jobKey, byName, body.ChangeCause));
}

async function manifest(call: Call): Promise<Reply> {
  const { Source, JobModifyIndex, ChangeCause } = await readBody(call.request, manifestSchema);
  const jobKey = jobKeyIn(call);
  const change = { text: Source, expectedIndex: JobModifyIndex, changeCause: ChangeCause };
  return submit(call, jobKey, (transaction) => replaceManifest(transaction, jobKey, change));
}
