import { defaultPool } from '@roost/shared/pool';
import type { Resource } from '../bundle.ts';
import type { Fields } from '../kubernetes/fields.ts';
import { describeForm, fits } from '../kubernetes/names.ts';
import type { Tree } from '../kubernetes/tree.ts';
import { plainName, readMeta } from './pool-settings.ts';

export const oneScheduler = 'Roost schedules every pool in the same way';
export const noIdentities = "a node's credential lasts until it is revoked";

export function isNomadPool(root: Tree): boolean {
  if (root.kind !== 'map') return false;
  const hasAny = (...keys: string[]): boolean => keys.some((key) => root.entries.has(key));
  return hasAny('Name') && !hasAny('kind', 'apiVersion', 'ID', 'TaskGroups');
}

/** What `nomad node pool apply -json` takes. */
export function readNomadPool(fields: Fields): Resource {
  const name = fields.requiredText('Name');
  checkPoolName(fields, 'Name', name);
  for (const key of ['CreateIndex', 'ModifyIndex']) fields.take(key);
  if (fields.has('SchedulerConfiguration')) fields.ignore('SchedulerConfiguration', oneScheduler);
  if (fields.has('NodeIdentityTTL')) fields.ignore('NodeIdentityTTL', noIdentities);
  const pool = { ...defaultPool(name), description: fields.text('Description') ?? '', meta: readMeta(fields, 'Meta') };
  return { type: 'pool', kind: 'MachineConfigPool', namespace: '', name, place: fields.placeOf('Name'), pool };
}

/** For Nomad's forms, where "worker" would be a pool of its own. */
export function checkPoolName(fields: Fields, key: string, name: string): void {
  checkName(fields, key, name);
  if (name === 'worker') {
    const hint = 'Write "default" if you mean that pool, or else choose another name, such as "workers".';
    fields.report('invalid', key, '"worker" is what Kubernetes-style files call the default pool.', hint);
  } else if (name === 'all') fields.report('invalid', key, '"all" stands for every pool.', 'Choose another name.');
}

export function checkName(fields: Fields, key: string, name: string): void {
  if (!fits(name, plainName)) fields.report('invalid', key, `its name must be ${describeForm(plainName)}.`);
}
