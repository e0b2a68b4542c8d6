import { RoostError } from '@roost/shared/errors';
import { groupSchema } from '@roost/shared/group';
import * as v from 'valibot';
import { stringify } from 'yaml';
import { readManifests } from '../read-manifests.ts';

export function read(text: string, namespace?: string, file = 'app.yaml') {
  return readManifests([{ file, text }], { namespace });
}

export function errorOf(text: string, file?: string): RoostError {
  try {
    read(text, undefined, file);
  } catch (error) {
    if (error instanceof RoostError) return error;
    throw error;
  }
  throw new Error('The manifest was accepted.');
}

/** Each as "line: message hint". */
export function problemsOf(text: string, file?: string) {
  const error = errorOf(text, file);
  return [error, ...error.others].map(({ place, message, hint }) => `${place?.line}: ${message} ${hint ?? ''}`.trim());
}

export function workloadOf(text: string) {
  const resource = read(text).resources.find((each) => each.type === 'job');
  if (!resource) throw new Error('The manifest has no workload.');
  // An agent refuses a group that fails this.
  const group = v.parse(groupSchema, resource.job.groups[0]);
  return { ...resource, group, task: group.tasks.at(-1) };
}

interface Parts {
  readonly top?: object;
  readonly spec?: object;
  readonly metadata?: object;
  readonly pod?: object;
  readonly container?: object;
}

/** The smallest Deployment, with these merged in at each level. */
export function deployment({ top, spec, metadata, pod, container }: Parts = {}) {
  const template = {
    metadata: { labels: { app: 'web' }, ...metadata },
    spec: { containers: [{ name: 'server', image: 'web:1', ...container }], ...pod },
  };
  const whole = { selector: { matchLabels: { app: 'web' } }, template, ...spec };
  const head = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'web' } };
  return stringify({ ...head, spec: whole, ...top }, { version: '1.1', aliasDuplicateObjects: false });
}
