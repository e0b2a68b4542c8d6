import { ownValue } from '@roost/shared/data';
import type { Frontend } from '@roost/shared/frontend';
import type { Resource } from '../bundle.ts';
import type { Fields } from './fields.ts';
import type { Manifest } from './manifest.ts';
import { dnsLabel, readLabels, readOptionalName } from './names.ts';
import { maxPort, readPortReference, readProtocol } from './ports.ts';
import { refusedServiceTypes, servicePortRules, serviceRules } from './unused-fields.ts';

export function readService({ fields, described, isExported }: Manifest): Resource {
  if (!fields.has('spec')) fields.missing('spec');
  const spec = fields.child('spec', serviceRules);
  const type = spec.oneOf('type', ['ClusterIP', ...Object.keys(refusedServiceTypes)]) ?? 'ClusterIP';
  const instead = ownValue(refusedServiceTypes, type);
  if (instead) spec.unsupported('type', `Services of the type ${type}`, instead);

  const address = spec.text('clusterIP');
  if (address === 'None') spec.unsupported('clusterIP', 'headless Services', 'Remove it to get a stable address.');
  else if (address && !isExported) spec.ignore('clusterIP', 'Roost chooses the address');

  const selector = readLabels(spec, 'selector');
  const ports = readPorts(spec);
  if (type !== 'ExternalName') {
    if (Object.keys(selector).length === 0) spec.missing('selector', 'List the labels of the pods to send traffic to.');
    if (ports.length === 0 && address !== 'None') spec.missing('ports');
  }
  const { namespace, name } = described;
  return { ...described, type: 'frontend', frontend: { namespace, name, selector, ports } };
}

function readPorts(spec: Fields): Frontend['ports'] {
  const all = spec.children('ports', servicePortRules);
  const taken = new Set<string>();
  return all.map((fields) => {
    const name = readOptionalName(fields, 'name', dnsLabel) ?? '';
    const protocol = readProtocol(fields);
    const port = fields.integer('port', 1, maxPort) ?? fields.missing('port') ?? 0;
    if (name === '' && all.length > 1) fields.missing('name', 'Each port needs a name when there are several.');
    if (taken.has(name)) fields.invalid('name', 'is also that of an earlier port.');
    if (taken.has(`${port}/${protocol}`)) fields.invalid('port', 'is also that of an earlier port.');
    taken.add(name).add(`${port}/${protocol}`);
    return { name, protocol, port, target: readPortReference(fields, 'targetPort') ?? port };
  });
}
