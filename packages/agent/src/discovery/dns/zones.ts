import { isIP } from 'node:net';
import { clusterDomain } from '@roost/shared/frontend';
import type { NodeEntry, ServiceInstance } from '@roost/shared/lookup';
import type { Directory } from '../directory.ts';

/** One of the things that a name stands for. */
export interface Target {
  /** An IP address, or a host's name if a service block gives one. */
  readonly address: string;
  /** For SRV records. `host` is a name that stands for the address. */
  readonly service?: { readonly host: string; readonly port: number };
}

/**
 * Answers for the names under one suffix, given the labels before it in lower case. Without targets the name is only a
 * parent of others, and with undefined there is no such name.
 */
export type Zone = (labels: readonly string[]) => Promise<readonly Target[] | undefined>;

/** By suffix, which may have several labels. No name under one of them is ever forwarded. */
export type Zones = ReadonlyMap<string, Zone>;

export function zonesOf(directory: Directory): Zones {
  const catalogs = ['roost', 'consul'].map((suffix) => [suffix, catalogZone(directory, suffix)] as const);
  return new Map([...catalogs, [clusterDomain, (labels) => findFrontend(directory, labels, maxAliases)]]);
}

const maxAliases = 8;

/** Kubernetes' names: NAME.NAMESPACE.svc, with _PORT._PROTOCOL or a StatefulSet's pod before it. */
async function findFrontend(directory: Directory, labels: readonly string[], aliasesLeft: number): ReturnType<Zone> {
  const [kind, namespace, name, ...prefix] = labels.toReversed();
  if (kind !== 'svc') return kind === undefined ? [] : undefined;
  const neighbours = (await directory.frontends()).filter((each) => each.namespace === namespace);
  // Some resolvers stop searching at a name that exists, so a namespace must not hide a host of the same name.
  if (name === undefined) return namespace === undefined ? [] : undefined;
  const frontend = neighbours.find((each) => each.name === name);
  if (!frontend) return undefined;
  const { target: address, ports, isHeadless } = frontend;
  // No upstream server could follow an alias for another Service.
  if (address.endsWith(`.${clusterDomain}`)) {
    const aliased = address.slice(0, -clusterDomain.length - 1).split('.');
    return aliasesLeft > 0 && prefix.length === 0 ? findFrontend(directory, aliased, aliasesLeft - 1) : undefined;
  }
  const host = `${name}.${namespace}.svc.${clusterDomain}`;
  const before = prefix.toReversed().join('.');
  const isWhole = before === '' || (isHeadless && /^[^.]+-0$/.test(before));
  const wanted = ports.filter((port) => isWhole || before === `_${port.name}._${port.protocol}`);
  if (wanted.length > 0) return wanted.map(({ port }) => ({ address, service: { host, port } }));
  return isWhole ? [{ address }] : undefined;
}

/** Consul's names: SUBJECT.KIND[.DATACENTER], where a subject may have dots in it. */
function catalogZone(directory: Directory, suffix: string): Zone {
  return async (labels) => {
    const isRfc2782 = labels.length === 2 && labels.every((label) => label.startsWith('_'));
    const name = [...labels, ...(isRfc2782 ? ['service'] : [])].join('.');
    const [, subject, kind, datacenter] = /^(.+)\.(service|node|addr)(?:\.([^.]+))?$/.exec(name) ?? [];
    // A resolver that asks label by label takes "no such name" for service.consul to hold for all below it.
    if (!subject) return /^((service|node|addr)\.)?[^.]*$/.test(name) ? [] : undefined;
    const isThere = (node: NodeEntry): boolean => !datacenter || node.datacenter.toLowerCase() === datacenter;

    let targets: readonly Target[];
    if (kind === 'addr') targets = decodeAddress(subject);
    else if (kind === 'node') {
      targets = (await directory.nodes()).filter((node) => isThere(node) && isNamed(node, subject));
    } else {
      const healthy = (await directory.instances()).filter(({ isHealthy, node }) => isHealthy && isThere(node));
      targets = instancesCalled(subject, healthy).map(({ address, port }) => ({
        address,
        service: { host: isIP(address) ? `${encodeAddress(address)}.addr.${suffix}` : address, port },
      }));
    }
    return targets.length > 0 ? targets : undefined;
  };
}

function isNamed({ name }: { readonly name: string }, lowerCase: string): boolean {
  return name.toLowerCase() === lowerCase;
}

/** NAME, TAG.NAME or _NAME._TAG, where the tags _tcp and _udp stand for any. */
function instancesCalled(subject: string, instances: readonly ServiceInstance[]): ServiceInstance[] {
  const [, service, protocol] = /^_([^.]+)\._([^.]+)$/.exec(subject) ?? [];
  const wanted = !service ? subject : protocol === 'tcp' || protocol === 'udp' ? service : `${protocol}.${service}`;
  return instances.filter((instance) => {
    if (isNamed(instance, wanted)) return true;
    const ending = `.${instance.name.toLowerCase()}`;
    return wanted.endsWith(ending) && instance.tags.some((tag) => tag.toLowerCase() + ending === wanted);
  });
}

/** 192.0.2.10 is c000020a. */
function encodeAddress(address: string): string {
  if (isIP(address) === 4) return Buffer.from(address.split('.').map(Number)).toString('hex');
  const [head = [], tail = []] = address.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill(''), ...tail];
  return groups.map((group) => group.padStart(4, '0')).join('');
}

function decodeAddress(hex: string): Target[] {
  if (/^[\da-f]{8}$/.test(hex)) return [{ address: Buffer.from(hex, 'hex').join('.') }];
  return /^[\da-f]{32}$/.test(hex) ? [{ address: hex.replace(/(.{4})(?!$)/g, '$1:') }] : [];
}
