import type { Frontend, FrontendPort } from '@roost/shared/frontend';
import type { Resource } from '../bundle.ts';
import { withoutUndefined } from '../optional.ts';
import type { Fields } from './fields.ts';
import type { Manifest } from './manifest.ts';
import { dnsLabel, readLabels, readOptionalName } from './names.ts';
import { maxPort, readPortReference, readProtocol } from './ports.ts';
import { readBalancerSettings } from './traefik-annotations.ts';
import { servicePortRules, serviceRules } from './unused-fields.ts';

/** Taking one of these on every node would lock the operator out. */
const reservedPorts = new Map([
  [22, 'SSH'],
  [4646, "Roost's API"],
]);

export function readService({ fields, described, isExported, annotationFields }: Manifest): Resource {
  const spec = fields.requiredChild('spec', serviceRules);
  const type = readType(spec, isExported);
  const selector = readLabels(spec, 'selector');
  const ports = readPorts(spec, type);
  const { namespace, name } = described;
  if (type === 'ExternalName') {
    const externalName = spec.requiredText('externalName').replace(/\.$/, '');
    if (!/^[\w.-]{0,253}$/.test(externalName)) spec.invalid('externalName', 'is not a host name.');
    return {
      ...described,
      type: 'frontend',
      frontend: { namespace, name, type, externalName, selector: {}, ports: [] },
    };
  }
  if (spec.has('externalName')) spec.invalid('externalName', 'needs the type ExternalName.');
  if (Object.keys(selector).length === 0) {
    spec.missing('selector', 'List the labels of the pods to send traffic to. For an outside host, use ExternalName.');
  }
  if (ports.length === 0 && type !== 'Headless') spec.missing('ports');
  else if (ports.length === 0) spec.notice('ports', 'is empty, and only the ports that it lists reach the pods.');
  const balancer = readBalancerSettings(annotationFields);
  return {
    ...described,
    type: 'frontend',
    frontend: withoutUndefined({ namespace, name, type, selector, ports, balancer }),
  };
}

function readType(spec: Fields, isExported: boolean): Frontend['type'] {
  const written = spec.oneOf('type', ['ClusterIP', 'NodePort', 'LoadBalancer', 'ExternalName']);
  const type = written === 'ClusterIP' ? undefined : written;
  const address = spec.text('clusterIP');
  if (address === 'None') return type ? spec.invalid('clusterIP', `cannot be None with the type ${type}.`) : 'Headless';
  if (address && !isExported) spec.ignore('clusterIP', 'Roost chooses the address');
  return type;
}

function readNodePorts(fields: Fields, type: Frontend['type'], port: number): Partial<FrontendPort> {
  if (type !== 'NodePort' && type !== 'LoadBalancer') {
    if (fields.integer('nodePort', 0)) fields.invalid('nodePort', 'needs the type NodePort or LoadBalancer.');
    return {};
  }
  const nodePort = fields.integer('nodePort', 0, maxPort) || undefined;
  if (nodePort && (nodePort < 30_000 || nodePort > 32_767)) fields.invalid('nodePort', 'must be from 30000 to 32767.');
  if (type === 'NodePort') return { nodePort: nodePort ?? 0 };
  const owner = reservedPorts.get(port);
  if (!owner) return withoutUndefined({ isOnNodes: true, nodePort });
  fields.notice('port', `is left to ${owner} on the nodes. From outside, use its node port: roost get services`);
  return { nodePort: nodePort ?? 0 };
}

function readPorts(spec: Fields, type: Frontend['type']): Frontend['ports'] {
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
    const target = readPortReference(fields, 'targetPort') ?? port;
    // The clients of a headless Service expect to be talking to the pod itself.
    const heard = type === 'Headless' && typeof target === 'number' ? target : port;
    return { name, protocol, port: heard, target, ...readNodePorts(fields, type, port) };
  });
}
