import { editManifest, type ManifestEdit, manifestData, valueAt } from '@roost/jobspec/edit/manifest';
import { updateSettingsOf } from '@roost/jobspec/edit/update-settings';
import { jobToNomad } from '@roost/jobspec/nomad/model/to-nomad';
import { isSystem, type Job, type JobSource } from '@roost/shared/job';
import type { WireRolloutStub, WireSource } from '@roost/shared/wire/rollout';
import type { Caller } from '../../access/caller.ts';
import { latestSubmission } from '../../commands/edits.ts';
import type { JobHead } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { visibleSource } from '../job-secrets.ts';

/** A text that, submitted as it is, changes nothing. */
export function wireSource(state: State, head: JobHead, caller: Caller): WireSource {
  const { job, source: whole = jsonSourceOf(job) } = latestSubmission(state, head);
  const source = visibleSource(caller, job, whole);
  const { text } = source.format === 'kubernetes' ? editManifest(source, presentFacts(head, job, source)) : source;
  const { format, variableFlags, variables } = source;
  return {
    Source: text,
    Format: format,
    VariableFlags: variableFlags,
    Variables: variables,
    JobModifyIndex: head.modifyIndex,
  };
}

const kinds = { service: 'Deployment', system: 'DaemonSet', batch: 'Job', sysbatch: 'Job' } as const;

/** What kubectl would call it. */
export function kindOf(job: Job, source: JobSource | undefined): WireRolloutStub['Kind'] {
  if (job.periodic) return 'CronJob';
  const mayBeStateful = source?.format === 'kubernetes' && source.text.includes('StatefulSet');
  return mayBeStateful && valueAt(manifestData(source), ['kind']) === 'StatefulSet' ? 'StatefulSet' : kinds[job.type];
}

function jsonSourceOf(job: Job): JobSource {
  const text = `${JSON.stringify({ Job: jobToNomad(job) }, undefined, 2)}\n`;
  return { format: 'json', text, variableFlags: {}, variables: '' };
}

/** Fills in the defaults, and takes out what was true only of the cluster that the manifest was copied from. */
function presentFacts(head: JobHead, job: Job, source: JobSource): ManifestEdit[] {
  const common: ManifestEdit[] = [
    [['metadata', 'namespace'], job.namespace],
    [['metadata', 'annotations', 'deployment.kubernetes.io/revision'], undefined],
    [['status'], undefined],
  ];
  const kind = kindOf(job, source);
  if (kind !== 'Deployment' && kind !== 'DaemonSet') return common;
  return [
    ...common,
    [['spec', 'replicas'], isSystem(job.type) ? undefined : job.groups[0]?.count],
    [['spec', 'paused'], isSystem(job.type) ? undefined : head.isPaused],
    ...updateSettingsOf(job),
  ];
}
