import type { Resource } from '@roost/jobspec/bundle';
import type { Notice } from '@roost/shared/errors';
import { jobKeyOf } from '@roost/shared/job';
import { jobWords } from '@roost/shared/words';
import { withFrontendPorts } from '../catalog/ports.ts';
import { putFrontend } from '../commands/frontends.ts';
import { type Submitted, submitJob } from '../commands/jobs.ts';
import { findNamespace, putNamespace } from '../commands/namespaces.ts';
import { setJobPaused } from '../commands/rollouts.ts';
import { putVariable } from '../commands/variables.ts';
import { putHostConfig, putPool } from '../pools/commands.ts';
import { keysIn } from '../state/namespaced.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from '../variables/keyring.ts';

type JobResource = Extract<Resource, { type: 'job' }>;

export interface Applied {
  /** What became of a job. */
  readonly submitted?: Submitted;
  readonly notices?: readonly Notice[];
}

export function applyResource(transaction: Transaction, keyring: Keyring, resource: Resource): Applied {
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
    case 'job':
      return { submitted: applyJob(transaction, resource) };
    case 'pool':
      return { notices: putPool(transaction, resource.pool) };
    case 'host-config':
      return { notices: putHostConfig(transaction, resource.config) };
  }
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

/** Submits again each job that lacks a port which a frontend now sends traffic to. */
export function openFrontendPorts(transaction: Transaction, namespace: string): Notice[] {
  const { state } = transaction;
  return keysIn(state, 'jobs', namespace).flatMap((jobKey): Notice[] => {
    const head = state.job(jobKey);
    if (!head || head.isStopped) return [];
    const { job, source } = head.held ?? state.currentVersion(head);
    const opened = withFrontendPorts(state, job);
    if (opened === job) return [];
    const changeCause = head.held?.changeCause ?? 'A Service needs a port that the job does not declare';
    submitJob(transaction, { ...head.held, job: opened, source, changeCause });
    const when = head.isPaused ? 'once it is resumed' : 'now';
    return [
      {
        message: `A Service targets a port that "${job.id}" does not declare, so the job rolls out again ${when}, with that port open.`,
        hint: `Follow it: roost rollout status ${jobWords(job)}`,
      },
    ];
  });
}
