import type { Resource } from '../bundle.ts';
import { readClaimSize } from './claims.ts';
import type { Fields } from './fields.ts';
import type { Manifest } from './manifest.ts';
import { dnsLabel, readName } from './names.ts';
import { readStatefulSetUpdate } from './strategy.ts';
import { claimRules, claimTemplateRules, metadataRules, statefulSetRules } from './unused-fields.ts';
import { claimVolume, type Volume } from './volumes.ts';
import { readWorkload, servicePolicies } from './workload.ts';

/** Its one pod has the name and the claims that Kubernetes would give the first. */
export function readStatefulSet(manifest: Manifest): Resource {
  const { namespace, name } = manifest.described;
  const spec = manifest.fields.requiredChild('spec', statefulSetRules);
  const count = spec.integer('replicas', 0) ?? 1;
  if (count > 1) {
    const instead = 'Write replicas: 1, or give each member a StatefulSet and a Service of its own.';
    spec.unsupported('replicas', 'a StatefulSet of several pods', instead);
  }
  const podName = `${name}-0`;
  const volumes = spec.children('volumeClaimTemplates', claimTemplateRules).map((template): [string, Volume] => {
    const volume = readClaimTemplate(template);
    return [volume, claimVolume(namespace, `${volume}-${podName}`)];
  });
  const policies = servicePolicies(count, readStatefulSetUpdate(spec));
  const resource = readWorkload(manifest, spec, 'service', 10, policies, { podName, volumes: new Map(volumes) });
  // Scaled up, its pods would write to the same claims. Tied to one node and kept apart, the second never starts.
  const apart = { attribute: '', operator: 'distinct_hosts', value: 'true' } as const;
  const groups = resource.job.groups.map((group) => ({ ...group, constraints: [...group.constraints, apart] }));
  return { ...resource, job: { ...resource.job, groups } };
}

function readClaimTemplate(template: Fields): string {
  const metadata = template.child('metadata', metadataRules);
  for (const key of ['labels', 'annotations', 'namespace'])
    if (metadata.has(key)) metadata.skip(key, `${key} of claims`);
  const spec = template.child('spec', claimRules);
  readClaimSize(spec);
  if (spec.has('storageClassName')) spec.skip('storageClassName');
  for (const key of ['selector', 'volumeName'].filter((each) => spec.has(each))) {
    spec.unsupported(key, 'choosing the volume of a claim template', 'Write a PersistentVolumeClaim, and mount that.');
  }
  return readName(metadata, 'name', dnsLabel);
}
