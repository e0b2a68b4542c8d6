import type { Resource } from '@roost/jobspec/bundle';
import { type Notice, RoostError } from '@roost/shared/errors';
import { type Job, jobKeyOf } from '@roost/shared/job';
import { jobWords } from '@roost/shared/words';
import { withFrontendPorts } from '../catalog/ports.ts';
import { withSurroundings } from '../catalog/surroundings.ts';
import { putClaim } from '../commands/claims.ts';
import { latestSubmission } from '../commands/edits.ts';
import { putFrontend, putIngress } from '../commands/frontends.ts';
import { requireJob, type Submitted, submitJob } from '../commands/jobs.ts';
import { findNamespace, putNamespace } from '../commands/namespaces.ts';
import type { Plan } from '../commands/plan.ts';
import { setJobPaused } from '../commands/rollouts.ts';
import { putVariable } from '../commands/variables.ts';
import { putHostConfig, putPool } from '../pools/commands.ts';
import { anchorNotes } from '../scheduler/anchors/explain.ts';
import { activeTargets } from '../scheduler/explain.ts';
import { forecastJob, notesOn } from '../scheduler/forecast.ts';
import { keysIn } from '../state/namespaced.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from '../variables/keyring.ts';
import { anchorsOf } from './lasting-data.ts';

type JobResource = Extract<Resource, { type: 'job' }>;

export interface Effects {
  /** What became of a job. */
  readonly submitted?: Submitted;
  readonly plan?: Plan & { readonly job: Job };
  readonly notices?: readonly Notice[];
}

export function applyResource(transaction: Transaction, keyring: Keyring, resource: Resource, plans: boolean): Effects {
  const { name } = resource;
  switch (resource.type) {
    case 'namespace':
      if (!findNamespace(transaction.state, name)) putNamespace(transaction, { name, description: '', meta: {} });
      return {};
    case 'variable':
      putVariable(transaction, keyring, resource, resource.items);
      return {};
    case 'frontend':
      putFrontend(transaction, resource.frontend);
      return {};
    case 'claim':
      putClaim(transaction, resource.claim);
      return {};
    case 'ingress':
      putIngress(transaction, resource.ingress);
      return {};
    case 'job':
      refuseStranger(transaction.state, resource);
      if (plans || resource.source.format === 'compose') return applyAndPlan(transaction, resource);
      return { submitted: applyJob(transaction, resource) };
    case 'pool':
      return { notices: putPool(transaction, resource.pool) };
    case 'host-config':
      return { notices: putHostConfig(transaction, resource.config) };
  }
}

/** A project is named after its folder, so it may meet an unrelated job of that name by chance. */
function refuseStranger(state: State, { job, source }: JobResource): void {
  const head = state.job(jobKeyOf(job.namespace, job.id));
  if (source.format !== 'compose' || !head || head.isStopped) return;
  const current = state.currentVersion(head);
  if (!current.source || current.source.format === 'compose') return;
  const anchors = new Set(anchorsOf(job).map(({ name }) => name));
  if (anchorsOf(current.job).some(({ name }) => anchors.has(name))) return;
  throw new RoostError('conflict', `A job called ${JSON.stringify(job.id)} runs already, and is no Compose project.`, {
    hint: `Give the project another name with -project-name, or stop that job first: roost job stop ${jobWords(job)}`,
  });
}

function applyAndPlan(transaction: Transaction, resource: JobResource): Effects {
  const { state, world, index } = transaction;
  const jobKey = jobKeyOf(resource.job.namespace, resource.job.id);
  const head = state.job(jobKey);
  const current = head && state.currentVersion(head).job;
  const submitted = applyJob(transaction, resource);
  const { job } = latestSubmission(state, requireJob(state, jobKey));
  // The other notes are about settings that only a job file has.
  const isProject = resource.source.format === 'compose';
  const notes = isProject ? anchorNotes(world, activeTargets(world, jobKey)) : notesOn(world, jobKey);
  const outlook = { groups: forecastJob(world, jobKey, index), notes, leftOut: [] };
  return { submitted, plan: { ...submitted, ...outlook, job, current, jobModifyIndex: head?.modifyIndex ?? 0 } };
}

function applyJob(transaction: Transaction, resource: JobResource): Submitted {
  const { job, source, changeCause, isPaused, preservesCounts } = resource;
  const jobKey = jobKeyOf(job.namespace, job.id);
  const head = transaction.state.job(jobKey);
  // A pause comes first, so that it holds back the change that arrives with it.
  if (isPaused && head && !head.isStopped) setJobPaused(transaction, jobKey, true);
  const submitted = submitJob(transaction, { job, source, changeCause, preservesCounts });
  if (isPaused === undefined || isPaused === Boolean(transaction.state.job(jobKey)?.isPaused)) return submitted;
  const receipt = setJobPaused(transaction, jobKey, isPaused);
  return { ...submitted, ...receipt, version: transaction.state.job(jobKey)?.version ?? 0, isHeld: false };
}

/** Submits again each job that lacks a port which a frontend now sends traffic to, or a claim's new backing. */
export function followSurroundings(transaction: Transaction, namespace: string): Notice[] {
  const { state } = transaction;
  return keysIn(state, 'jobs', namespace).flatMap((jobKey): Notice[] => {
    const head = state.job(jobKey);
    if (!head || head.isStopped) return [];
    const { job, source } = head.held ?? state.currentVersion(head);
    const fitted = withSurroundings(state, job);
    // A job that was launched runs once, as it was.
    if (fitted === job || job.parentId !== undefined) return [];
    const [cause, why, how] =
      withFrontendPorts(state, job) === job
        ? ['A claim has a PersistentVolume', `A claim that "${job.id}" mounts now has a PersistentVolume`, 'mounted']
        : [
            'A Service needs a port that the job does not declare',
            `A Service targets a port that "${job.id}" does not declare`,
            'port open',
          ];
    submitJob(transaction, { ...head.held, job: fitted, source, changeCause: head.held?.changeCause ?? cause });
    const when = head.isPaused ? 'once it is resumed' : 'now';
    return [
      {
        message: `${why}, so the job rolls out again ${when}, with that ${how}.`,
        hint: `Follow it: roost rollout status ${jobWords(job)}`,
      },
    ];
  });
}
