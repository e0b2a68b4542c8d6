import type { Resource } from '@roost/jobspec/bundle';
import { editManifest, type ManifestEdit, manifestData, valueAt } from '@roost/jobspec/edit/manifest';
import { readManifests } from '@roost/jobspec/kubernetes/read-manifests';
import { limits } from '@roost/jobspec/nomad/model/limits';
import { type Notice, RoostError } from '@roost/shared/errors';
import { isBatch, isSystem, type Job, type JobSource, jobKeyOf, type Task } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
import { didYouMean } from '@roost/shared/suggest';
import { jobWords } from '@roost/shared/words';
import { withCounts } from '../rollout/written.ts';
import type { JobHead } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { checkIndex, requireJob, type Submission, type Submitted, submitJob } from './jobs.ts';
import { requireRunning, setJobPaused } from './rollouts.ts';

export interface Scaling {
  /** May be left out when the job has only one. */
  readonly group?: string;
  readonly count: number;
  /** Refuse unless the group has this count now. */
  readonly expectedCount?: number;
  readonly expectedIndex?: number;
}

export function scaleJob(transaction: Transaction, jobKey: string, scaling: Scaling): Submitted {
  const { count, expectedCount, expectedIndex } = scaling;
  const base = latestSubmission(transaction.state, requireRunning(transaction.state, jobKey, 'scale'));
  const refuse = (why: string, hint?: string): RoostError =>
    new RoostError('invalid', `Cannot scale ${JSON.stringify(base.job.id)}: ${why}.`, { hint });
  const names = base.job.groups.map(({ name }) => name);
  const wanted = scaling.group ?? (names.length === 1 ? names[0] : undefined);
  const group = base.job.groups.find(({ name }) => name === wanted);
  if (!group) {
    const why = wanted === undefined ? 'it has several groups' : `it has no group ${JSON.stringify(wanted)}`;
    throw refuse(why, `Name one of its groups: ${names.join(', ')}.`);
  }
  if (isSystem(base.job.type) && (count > 1 || base.source?.format === 'kubernetes')) {
    throw refuse('it runs once on each node', 'Choose its nodes with a constraint or a nodeSelector.');
  }
  const kind = base.source?.format === 'kubernetes' ? valueAt(manifestData(base.source), ['kind']) : undefined;
  if (kind && isBatch(base.job.type)) throw refuse(`a ${kind} has no replicas`, 'Change its manifest, and apply it.');
  if (kind === 'StatefulSet' && count > 1) throw refuse('a StatefulSet runs at most one pod', 'Apply one for each.');
  if (
    count > 1 &&
    group.tasks.some(({ config }) => config.driver === 'docker' && config.containerName) &&
    group.anchors
  ) {
    throw refuse(`"${group.name}" has a container name, which only one container can have`, 'Remove container_name.');
  }
  if (count > limits.count) throw refuse(`${count} is over the limit of ${limits.count}`);
  if (expectedCount !== undefined && expectedCount !== group.count) {
    throw refuse(`its count is ${group.count}, not ${expectedCount}`);
  }
  const { job, source } = withCounts(base, new Map([[group.name, count]]));
  return submitJob(transaction, { ...base, job, source, expectedIndex });
}

/** Images by the name of their container or task, where `*` is every one. */
type Images = ReadonlyMap<string, string>;

export function setImages(transaction: Transaction, jobKey: string, images: Images, changeCause?: string): Submitted {
  const base = latestSubmission(transaction.state, requireRunning(transaction.state, jobKey, 'change'));
  checkImages(base.job, images);
  const groups = base.job.groups.map((group) => ({
    ...group,
    tasks: group.tasks.map((task) => withImage(task, images)),
  }));
  const job = { ...base.job, groups };
  if (isSameData(job, base.job)) return submitJob(transaction, base);
  if (base.source?.format !== 'kubernetes') return submitJob(transaction, { job, changeCause, pulls: base.pulls });
  // Reading the manifest again keeps all that follows from an image, such as its pull policy, as an apply has it.
  const { resource } = readJobManifest(base.job, editManifest(base.source, imageEdits(base.source, images)).text);
  return submitJob(transaction, { ...resource, changeCause: changeCause ?? resource.changeCause, pulls: base.pulls });
}

export interface ManifestChange {
  readonly text: string;
  readonly changeCause?: string;
  readonly expectedIndex?: number;
}

/** Replaces a job with an edited manifest, whose `paused` pauses or resumes it. */
export function replaceManifest(
  transaction: Transaction,
  jobKey: string,
  { text, changeCause, expectedIndex }: ManifestChange,
): Submitted & { readonly notices: readonly Notice[] } {
  const { state } = transaction;
  const head = requireRunning(state, jobKey, 'edit');
  const { job, pulls } = latestSubmission(state, head);
  checkIndex(job, head, expectedIndex);
  const { resource, notices } = readJobManifest(job, text);
  // Only a Deployment has such a field.
  const isPaused = resource.kind !== 'Deployment' ? head.isPaused : resource.isPaused;
  if (isPaused && !head.isPaused) setJobPaused(transaction, jobKey, true);
  const submitted = submitJob(transaction, { ...resource, changeCause: changeCause ?? resource.changeCause, pulls });
  if (isPaused || !head.isPaused) return { ...submitted, notices };
  const receipt = setJobPaused(transaction, jobKey, false);
  const { version } = requireJob(state, jobKey);
  return { ...receipt, version, isNewVersion: version !== head.version, isHeld: false, notices };
}

/** What the next change builds on: changes to a paused job add up. */
export function latestSubmission(state: State, head: JobHead): Submission {
  const { job, source } = state.currentVersion(head);
  return head.held ?? { job, source };
}

function readJobManifest(
  job: Job,
  text: string,
): { resource: Extract<Resource, { type: 'job' }>; notices: readonly Notice[] } {
  const { resources, notices } = readManifests([{ file: `${job.id}.yaml`, text }], { namespace: job.namespace });
  const [resource, ...others] = resources;
  const isSameJob = resource && jobKeyOf(resource.namespace, resource.name) === jobKeyOf(job.namespace, job.id);
  if (resource?.type === 'job' && isSameJob && others.length === 0) return { resource, notices };
  throw new RoostError('invalid', `The manifest must describe ${JSON.stringify(job.id)} and nothing else.`, {
    hint: 'An edit cannot change a name, a namespace or a kind. To add a resource: roost apply -f FILE',
  });
}

function checkImages(job: Job, images: Images): void {
  const tasks = job.groups.flatMap((group) => group.tasks);
  const names = [...new Set(tasks.filter(({ config }) => config.driver === 'docker').map(({ name }) => name))];
  for (const [name, image] of images) {
    if (!/^\S+$/.test(image)) {
      throw new RoostError('invalid', `${JSON.stringify(image)} is not an image.`, {
        hint: 'Write it like nginx:1.27.',
      });
    }
    if (name === '*' ? names.length > 0 : names.includes(name)) continue;
    const others =
      names.length > 0 ? `It has ${names.join(', ')}.` : `It runs no image. Change it: roost edit ${jobWords(job)}`;
    throw new RoostError('not-found', `${JSON.stringify(job.id)} has no container ${JSON.stringify(name)}.`, {
      hint: didYouMean(name, names) ?? others,
    });
  }
}

function withImage(task: Task, images: Images): Task {
  const image = images.get(task.name) ?? images.get('*');
  return image && task.config.driver === 'docker' ? { ...task, config: { ...task.config, image } } : task;
}

function imageEdits(source: JobSource, images: Images): ManifestEdit[] {
  const data = manifestData(source);
  return ['initContainers', 'containers'].flatMap((key) => {
    const path = [
      ...(valueAt(data, ['kind']) === 'CronJob' ? ['spec', 'jobTemplate'] : []),
      'spec',
      'template',
      'spec',
      key,
    ];
    const containers = valueAt(data, path);
    return (Array.isArray(containers) ? containers : []).flatMap((container, index): ManifestEdit[] => {
      const image = images.get(String(valueAt(container, ['name']))) ?? images.get('*');
      return image ? [[[...path, index, 'image'], image]] : [];
    });
  });
}
