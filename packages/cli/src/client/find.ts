import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireEvaluation } from '@roost/shared/wire/evaluation';
import type { WireJobStub } from '@roost/shared/wire/job';
import type { WireNodeStub } from '@roost/shared/wire/node';
import { counted, jobWords, shellWord } from '@roost/shared/words';
import { type Api, type Query, type Route, withQuery } from './api.ts';

export interface JobName {
  readonly ID: string;
  readonly Namespace: string;
}

export function jobRoute(job: JobName, suffix = '', query: Query = {}): Route {
  return withQuery(`/job/${encodeURIComponent(job.ID)}${suffix}`, { namespace: job.Namespace, ...query });
}

export function jobOf(owned: { readonly JobID: string; readonly Namespace: string }): JobName {
  return { ID: owned.JobID, Namespace: owned.Namespace };
}

/** A job as the arguments of a command that the user can paste. */
export function jobArguments(job: JobName): string {
  return jobWords({ namespace: job.Namespace, id: job.ID });
}

/** By its name, or the start of it. */
export async function findJob(api: Api, word: string): Promise<WireJobStub> {
  const matches = await listByPrefix<WireJobStub>(api, '/jobs', word);
  const exact = matches.filter((job) => job.ID === word);
  const job = onlyOne('job', word, exact.length > 0 ? exact : matches, jobArguments);
  if (job) return job;
  throw notFound('job', word, (await suggestJob(api, word)) ?? 'List them: roost job status');
}

/** By its whole name, as kubectl does: `scale deployment app` must not scale "app-tier". */
export async function findJobNamed(api: Api, name: string): Promise<JobName> {
  const exact = (await listByPrefix<WireJobStub>(api, '/jobs', name)).filter((job) => job.ID === name);
  const job = onlyOne('job', name, exact, jobArguments);
  if (job) return job;
  throw notFound('job', name, (await suggestJob(api, name)) ?? 'List them: roost get jobs');
}

/** By the name of the job whose latest it is, or by the start of its id. */
export async function findDeployment(api: Api, word: string): Promise<WireDeployment> {
  const jobs = (await listByPrefix<WireJobStub>(api, '/jobs', word)).filter((job) => job.ID === word);
  const job = onlyOne('job', word, jobs, jobArguments);
  if (job) {
    const latest = await api.get<WireDeployment | null>(jobRoute(job, '/deployment'));
    if (latest) return latest;
    throw new RoostError('not-found', `The job ${JSON.stringify(word)} has no deployment.`, {
      hint: `See where it stands: roost job status ${jobArguments(job)}`,
    });
  }
  const describe = (each: WireDeployment): string => `${each.ID}  ${each.JobID}, version ${each.JobVersion}`;
  const deployment = onlyOne('deployment', word, await listById<WireDeployment>(api, '/deployments', word), describe);
  if (deployment) return deployment;
  throw notFound('deployment or job', word, (await suggestJob(api, word)) ?? 'List them: roost deployment list');
}

/** By its name, or the start of its id. */
export async function findNode(api: Api, word: string): Promise<WireNodeStub> {
  return pickNode(await api.get<WireNodeStub[]>('/nodes'), word);
}

/** Each once, however often it is named. */
export async function findNodes(api: Api, words: readonly string[]): Promise<WireNodeStub[]> {
  const nodes = await api.get<WireNodeStub[]>('/nodes');
  return [...new Set(words.map((word) => pickNode(nodes, word)))];
}

function pickNode(nodes: readonly WireNodeStub[], word: string): WireNodeStub {
  const named = nodes.filter((node) => node.Name === word);
  const matches =
    named.length > 0 || word === '' ? named : nodes.filter((node) => node.ID.startsWith(word.toLowerCase()));
  const node = onlyOne('node', word, matches, (each) => `${each.ID}  ${each.Name}, ${each.Status}`);
  if (node) return node;
  const names = nodes.map((each) => each.Name);
  throw notFound('node', word, didYouMean(word, names) ?? 'List them: roost node status');
}

/** By the start of its id, or by a pod's name, which ends in that. */
export async function findAllocation(api: Api, word: string): Promise<WireAllocationStub> {
  const prefix = /^(?![0-9a-f]{8}-[0-9a-f]{4}-).+-([0-9a-f]{8})$/.exec(word)?.[1];
  const matches = prefix
    ? await api.get<WireAllocationStub[]>({ path: '/allocations', query: { prefix, namespace: '*' } })
    : await listById<WireAllocationStub>(api, '/allocations', word);
  const allocation = onlyOne('allocation', word, matches, (each) => `${each.ID}  ${each.Name} on ${each.NodeName}`);
  if (allocation) return allocation;
  const [job] = await listByPrefix<WireJobStub>(api, '/jobs', word);
  throw notFound('allocation', word, `List a job's allocations: roost job status ${job ? jobArguments(job) : '<job>'}`);
}

export async function findEvaluation(api: Api, word: string): Promise<WireEvaluation> {
  const matches = await listById<WireEvaluation>(api, '/evaluations', word);
  const evaluation = onlyOne('evaluation', word, matches, (each) => `${each.ID}  ${each.JobID}, ${each.TriggeredBy}`);
  if (evaluation) return evaluation;
  throw notFound('evaluation', word, 'Only recent ones are kept. See where a job stands: roost job status <job>');
}

/** An empty word, such as an unset shell variable, must not match everything. */
async function listByPrefix<T>(api: Api, path: string, prefix: string): Promise<T[]> {
  return prefix === '' ? [] : api.get<T[]>({ path, query: { prefix } });
}

async function listById<T>(api: Api, path: string, word: string): Promise<T[]> {
  return /^[0-9a-f-]+$/i.test(word) ? listByPrefix<T>(api, path, word.toLowerCase()) : [];
}

async function suggestJob(api: Api, word: string): Promise<string | undefined> {
  const jobs = await api.get<WireJobStub[]>({ path: '/jobs', query: { namespace: '*' } });
  const elsewhere = jobs.find((job) => job.ID === word);
  if (elsewhere) return `There is one in another namespace: add -namespace ${shellWord(elsewhere.Namespace)}`;
  const names = jobs.map((job) => job.ID);
  return didYouMean(word, names);
}

const mostCandidates = 10;

function onlyOne<T>(noun: string, word: string, matches: readonly T[], describe: (match: T) => string): T | undefined {
  if (matches.length <= 1) return matches[0];
  const candidates = matches.slice(0, mostCandidates).map((match) => `  ${describe(match)}`);
  throw new RoostError('invalid', `${JSON.stringify(word)} matches ${counted(matches.length, noun)}.`, {
    hint: ['Name one of them:', ...candidates, ...(matches.length > mostCandidates ? ['  …'] : [])].join('\n'),
  });
}

function notFound(noun: string, word: string, hint: string): RoostError {
  return new RoostError('not-found', `No ${noun} matches ${JSON.stringify(word)}.`, { hint });
}
