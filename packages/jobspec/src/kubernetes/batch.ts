import type { Group, Periodic, ReschedulePolicy, RestartPolicy } from '@roost/shared/job';
import type { Resource } from '../bundle.ts';
import { faultOfCron, isTimeZone } from '../nomad/model/cron.ts';
import { defaultUpdate } from '../nomad/model/defaults.ts';
import { limits as jobLimits } from '../nomad/model/limits.ts';
import type { Fields } from './fields.ts';
import { limits } from './limits.ts';
import type { Manifest } from './manifest.ts';
import { readPodTemplate } from './pod.ts';
import { longestWaitMs } from './strategy.ts';
import { cronJobRules, jobRules, templateMetadataRules } from './unused-fields.ts';
import { jobResource } from './workload.ts';

export function readJob(manifest: Manifest): Resource {
  return jobResource(manifest, { type: 'batch', groups: readGroups(manifest, manifest.fields) });
}

export function readCronJob(manifest: Manifest): Resource {
  const spec = manifest.fields.requiredChild('spec', cronJobRules);
  const periodic = readSchedule(spec);
  const template = spec.requiredChild('jobTemplate');
  const metadata = template.child('metadata', templateMetadataRules);
  for (const key of ['labels', 'annotations']) if (metadata.has(key)) metadata.skip(key, `${key} of Jobs`);
  return jobResource(manifest, { type: 'batch', periodic, groups: readGroups(manifest, template) });
}

function readSchedule(spec: Fields): Periodic {
  const [, ownZone, written = ''] =
    /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(spec.requiredText('schedule').trim()) ?? [];
  const cron = written === '@midnight' ? '@daily' : written;
  const isPlain = cron.length <= jobLimits.patternLength && (cron.startsWith('@') || cron.split(/\s+/).length === 5);
  const fault = isPlain ? faultOfCron(cron) : 'it needs five fields';
  if (fault && cron !== '') {
    const hint = 'Write "MINUTE HOUR DAY MONTH WEEKDAY", as in "30 4 * * 1-5", or a name such as "@daily".';
    spec.invalid('schedule', `is not a schedule: ${fault.replace(/\.$/, '')}.`, hint);
  }
  const timeZone = spec.text('timeZone') ?? ownZone ?? 'UTC';
  if (!isTimeZone(timeZone)) spec.invalid('timeZone', 'is not known.', 'Use a name such as Europe/Berlin.');
  const policy = spec.oneOf('concurrencyPolicy', ['Allow', 'Forbid', 'Replace']) ?? 'Allow';
  if (policy === 'Replace') spec.notice('concurrencyPolicy', 'acts as Forbid: the run under way is left to finish.');
  return { isEnabled: !spec.flag('suspend'), crons: [cron], timeZone, prohibitsOverlap: policy !== 'Allow' };
}

function readGroups({ described }: Manifest, owner: Fields): Group[] {
  const { name, namespace } = described;
  const spec = owner.requiredChild('spec', jobRules);
  const template = spec.requiredChild('template');
  const retries = spec.integer('backoffLimit', 0) ?? 6;
  let retriesInPlace = false;
  const pod = readPodTemplate(template, {
    namespace,
    readRestart(podSpec): RestartPolicy {
      const policy = podSpec.oneOf('restartPolicy', ['OnFailure', 'Never']);
      if (!policy) podSpec.missing('restartPolicy', 'Write OnFailure or Never.');
      retriesInPlace = policy === 'OnFailure';
      return { attempts: retriesInPlace ? retries : 0, ...backOff, mode: 'fail' };
    },
  });
  const reschedule: ReschedulePolicy = {
    isUnlimited: false,
    attempts: retriesInPlace ? 0 : retries,
    ...backOff,
    delayFunction: 'exponential',
  };
  const parallelism = spec.integer('parallelism', 0, jobLimits.count) ?? 1;
  const completions = spec.integer('completions', 0, jobLimits.count) ?? parallelism;
  const isIndexed = spec.oneOf('completionMode', ['NonIndexed', 'Indexed']) === 'Indexed';
  const groupOf = (groupName: string, count: number, index: string): Group => {
    const source = { kind: 'runtime', name: 'JOB_COMPLETION_INDEX', value: index } as const;
    const indexed = pod.tasks.map((task) => ({ ...task, envSources: [source, ...(task.envSources ?? [])] }));
    return {
      name: groupName,
      count,
      update: defaultUpdate('batch'),
      reschedule,
      ...pod,
      ...(isIndexed && { tasks: indexed }),
    };
  };
  const isHeld = spec.flag('suspend') || parallelism === 0;
  if (isHeld || completions <= parallelism) return [groupOf(name, isHeld ? 0 : completions, `\${NOMAD_ALLOC_INDEX}`)];
  if (completions > limits.completionsInTurn) {
    const most = `can be at most ${limits.completionsInTurn} when it is more than parallelism.`;
    return spec.invalid('completions', most, 'Let each pod do more of the work.') ?? [];
  }
  // A group's pods all run at once, so each is a group, and waits its turn: with a parallelism of 2, 4 follows 2.
  return Array.from({ length: completions }, (_, at) => ({
    ...groupOf(`${name}-${at}`, 1, String(at)),
    ...(at >= parallelism && {
      startsAfter: [{ group: `${name}-${at - parallelism}`, condition: 'completed', isOptional: false } as const],
    }),
  }));
}

const backOff = { intervalMs: longestWaitMs, delayMs: 10_000, maxDelayMs: 360_000 };
