import { rebootPolicySchema } from '@roost/shared/host-update';
import { didYouMean } from '@roost/shared/suggest';
import type { Resource } from '../bundle.ts';
import type { Fields } from '../kubernetes/fields.ts';
import type { Manifest } from '../kubernetes/manifest.ts';
import { HostParts } from './host-parts.ts';
import { readIgnition } from './ignition.ts';
import { machineConfigRules } from './unused-fields.ts';

const ours = ['reboot', 'restart', 'update', 'update-timeout', 'verify', 'verify-timeout'].map((key) => `roost/${key}`);

export function readMachineConfig({ fields, described, labels, annotationFields: annotations }: Manifest): Resource {
  checkAnnotations(annotations);
  const parts = new HostParts();
  const restarted = new Set(annotations.text('roost/restart')?.match(/[^\s,]+/g));
  readIgnition(fields.child('spec', machineConfigRules), parts, restarted);
  for (const name of [...restarted].filter((each) => !parts.hasUnit(each))) {
    parts.addUnit({ fields: annotations, key: 'roost/restart' }, { name, dropIns: [], restarts: true });
  }
  for (const step of ['update', 'verify'] as const) {
    const [key, timeoutKey] = [`roost/${step}`, `roost/${step}-timeout`];
    if (annotations.has(key) || annotations.has(timeoutKey)) {
      parts.addCommand(step, { fields: annotations, key }, timeoutKey);
    }
  }
  const reboot = annotations.oneOf('roost/reboot', rebootPolicySchema.options) ?? 'always';
  return { ...described, type: 'host-config', config: parts.toConfig({ name: described.name, labels, reboot }) };
}

/** A misspelt "roost/reboot: never" would reboot every host. */
function checkAnnotations(annotations: Fields): void {
  for (const key of annotations.keys().filter((each) => !ours.includes(each))) {
    const suggestion = didYouMean(key, ours);
    if (!suggestion && !/^roost[./]/i.test(key)) continue;
    annotations.invalid(key, 'is not an annotation that Roost knows.', suggestion ?? `It has ${ours.join(', ')}.`);
  }
}
