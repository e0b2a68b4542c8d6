import { isIP } from 'node:net';
import type { Port } from '@roost/shared/job';
import type { Fields } from './fields.ts';
import { portName, readOptionalName } from './names.ts';
import { scalarOf } from './tree.ts';

export interface ContainerPort {
  readonly fields: Fields;
  readonly name: string | undefined;
  readonly number: number;
  readonly hostPort: number | undefined;
  readonly hostIp: string | undefined;
}

export const maxPort = 65_535;

export function readContainerPorts(container: Fields, usesHostNetwork: boolean): ContainerPort[] {
  const names = new Set<string>();
  return container.children('ports').map((fields) => {
    const name = readOptionalName(fields, 'name', portName);
    if (name && names.has(name)) fields.invalid('name', 'is also that of an earlier port.');
    if (name) names.add(name);
    const number = fields.integer('containerPort', 1, maxPort) ?? fields.missing('containerPort') ?? 0;
    const hostPort = fields.integer('hostPort', 0, maxPort) || undefined;
    if (usesHostNetwork && hostPort && hostPort !== number) {
      fields.invalid('hostPort', 'must be the same as containerPort in a pod with hostNetwork.');
    }
    const hostIp = fields.text('hostIP');
    if (hostIp && !isIP(hostIp)) fields.invalid('hostIP', 'is not an IP address.');
    readProtocol(fields);
    return { fields, name, number, hostIp, hostPort: usesHostNetwork ? number : hostPort };
  });
}

/** A group's port carries TCP and UDP alike, so 53/TCP and 53/UDP claim the host's port once between them. */
export function groupPortsFor(declared: readonly ContainerPort[], usesHostNetwork: boolean): Port[] {
  const ports = new Map<string, Port>();
  const holders = new Map<number | undefined, Port>();
  for (const { fields, name, number, hostPort, hostIp } of declared) {
    const holder = holders.get(hostPort);
    if (holder && holder.to !== number) {
      fields.invalid('hostPort', `already leads to port ${holder.to}, for both TCP and UDP.`);
    }
    const isNamed = name !== undefined && !ports.has(name);
    if (holder && (usesHostNetwork || !isNamed)) {
      if (isNamed) fields.notice('name', `cannot be the targetPort of a Service: use ${number} there.`);
      continue;
    }
    // Kubernetes allows no "_" in a name, so these labels are free.
    const label = isNamed ? name : ['port', number, hostPort].filter(Boolean).join('_');
    const fixed = hostPort && !holder ? { static: hostPort, ...(hostIp && { address: hostIp }) } : undefined;
    const port = { label, ...fixed, to: number };
    ports.set(label, port);
    if (port.static) holders.set(port.static, port);
  }
  return [...ports.values()];
}

export function readProtocol(fields: Fields): 'tcp' | 'udp' {
  const protocol = fields.oneOf('protocol', ['TCP', 'UDP', 'SCTP']);
  if (protocol === 'SCTP') fields.unsupported('protocol', 'SCTP', 'Use TCP or UDP.');
  return protocol === 'UDP' ? 'udp' : 'tcp';
}

/** A port's number, or its name. */
export function readPortReference(fields: Fields, key: string): number | string | undefined {
  const value = scalarOf(fields.take(key));
  const isName = typeof value === 'string' && !/^\d+$/.test(value);
  return isName ? readOptionalName(fields, key, portName) : fields.integer(key, 1, maxPort);
}
