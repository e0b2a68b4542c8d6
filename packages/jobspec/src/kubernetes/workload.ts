import { ownValue } from '@roost/shared/data';
import type { Group, Job, JobType, ReschedulePolicy, UpdatePolicy } from '@roost/shared/job';
import { isMetBy } from '@roost/shared/selector';
import type { Resource } from '../bundle.ts';
import { limits as jobLimits } from '../nomad/model/limits.ts';
import { withoutUndefined } from '../optional.ts';
import { quote } from '../quote.ts';
import { type Fields, maxInt32 } from './fields.ts';
import type { Manifest } from './manifest.ts';
import type { Labels } from './names.ts';
import { type PodOwner, readPodTemplate } from './pod.ts';
import { readSelector } from './selector.ts';
import { readDaemonSetUpdate, readDeploymentUpdate } from './strategy.ts';
import { workloadRules } from './unused-fields.ts';

type JobResource = Extract<Resource, { type: 'job' }>;
type Policies = Pick<Group, 'count' | 'update' | 'reschedule' | 'migrate'>;

const rescheduleSoon: ReschedulePolicy = {
  isUnlimited: true,
  attempts: 0,
  intervalMs: 0,
  delayMs: 5000,
  delayFunction: 'exponential',
  maxDelayMs: 60_000,
};

const historyByVersion: Readonly<Record<string, number>> = { 'extensions/v1beta1': maxInt32, 'apps/v1beta1': 2 };

export function readDeployment(manifest: Manifest): Resource {
  const spec = manifest.fields.requiredChild('spec', workloadRules);
  const update = readDeploymentUpdate(spec, manifest.apiVersion);
  const policies = servicePolicies(spec.integer('replicas', 0, jobLimits.count) ?? 1, update);
  const history = ownValue(historyByVersion, manifest.apiVersion) ?? 10;
  const resource = readWorkload(manifest, spec, 'service', history, policies, {});
  // A file without replicas leaves them to `roost scale`.
  const preservesCounts = !spec.has('replicas') || undefined;
  return withoutUndefined({ ...resource, preservesCounts, isPaused: spec.flag('paused') });
}

export function readDaemonSet(manifest: Manifest): Resource {
  const spec = manifest.fields.requiredChild('spec', workloadRules);
  const policies = { count: 1, update: readDaemonSetUpdate(spec, manifest.apiVersion) };
  return readWorkload(manifest, spec, 'system', 10, policies, { isOnEveryNode: true });
}

export function servicePolicies(count: number, update: UpdatePolicy): Policies {
  const { minHealthyTimeMs, healthyDeadlineMs } = update;
  const migrate = { maxParallel: 1, healthCheck: 'checks', minHealthyTimeMs, healthyDeadlineMs } as const;
  return { count, update, reschedule: rescheduleSoon, migrate };
}

export function readWorkload(
  manifest: Manifest,
  spec: Fields,
  type: JobType,
  defaultHistory: number,
  policies: Policies,
  owner: Omit<PodOwner, 'namespace'>,
): JobResource {
  const { namespace, name } = manifest.described;
  const pod = readPodTemplate(spec.requiredChild('template'), { namespace, ...owner });
  checkSelector(spec, pod.labels, manifest.apiVersion);
  const revisionHistoryLimit = spec.integer('revisionHistoryLimit', 0) ?? defaultHistory;
  return jobResource(manifest, { type, revisionHistoryLimit, groups: [{ name, ...policies, ...pod }] });
}

export function jobResource(
  manifest: Manifest,
  own: Pick<Job, 'type' | 'groups' | 'periodic' | 'revisionHistoryLimit'>,
): JobResource {
  const { namespace, name } = manifest.described;
  const everywhere = { datacenters: ['*'], nodePool: 'all', constraints: [] };
  const job = { namespace, id: name, name, priority: 50, ...everywhere, meta: {}, ...own, keptFields: [] };
  return withoutUndefined({
    ...manifest.described,
    type: 'job',
    job,
    source: { format: 'kubernetes', text: manifest.text(), variableFlags: {}, variables: '' },
    changeCause: ownValue(manifest.annotations, 'kubernetes.io/change-cause') || undefined,
  });
}

/** A job knows its own pods without one, but a selector that misses them is a mistake that Services would share. */
function checkSelector(spec: Fields, labels: Labels, apiVersion: string): void {
  const requirements = readSelector(spec.child('selector'));
  const isOptional = apiVersion.endsWith('/v1beta1');
  if (requirements.length === 0 && !isOptional) {
    const hint = "Repeat the template's labels under spec.selector.matchLabels.";
    if (spec.has('selector')) spec.invalid('selector', 'selects by no label.', hint);
    else spec.missing('selector', hint);
  }
  const unmet = requirements.find((requirement) => !isMetBy(labels, requirement));
  if (!unmet || spec.take('template')?.kind !== 'map') return;
  const hint = 'Make spec.template.metadata.labels and the selector agree.';
  spec.invalid('selector', `does not select the template: they differ in the label ${quote(unmet.key)}.`, hint);
}
