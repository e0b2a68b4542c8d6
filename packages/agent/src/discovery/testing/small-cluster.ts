import { randomUUID } from 'node:crypto';
import { systemClock } from '@roost/shared/clock';
import { createLogger } from '@roost/shared/log';
import type { ServiceInstance } from '@roost/shared/lookup';
import { runHostTool } from '../../network/host-tools.ts';
import { Discovery } from '../discovery.ts';
import type { DiscoveryOptions } from '../options.ts';

export const nodes = [
  { id: '0123abcd', name: 'Pi-1.lan', address: '192.0.2.11', datacenter: 'home', meta: { disk: 'ssd' } },
  { id: '4567abcd', name: 'pi-2', address: '192.0.2.12', datacenter: 'shed', meta: {} },
];

const frontends = [
  { name: 'web', target: '10.213.0.1', ports: [{ name: 'http', protocol: 'tcp', port: 80 }] },
  { name: 'db', target: '10.213.0.2', isHeadless: true },
  { name: 'nas', target: 'nas.example.org' },
  { name: 'alias', target: 'web.lab.svc.cluster.local' },
  { name: 'loop', target: 'loop.lab.svc.cluster.local' },
].map((each) => ({ namespace: 'lab', isHeadless: false, ports: [], ...each }));

export function instance(name: string, rest: Partial<ServiceInstance> = {}): ServiceInstance {
  const { node = nodes[0] } = rest;
  const owner = { namespace: 'default', jobId: name, allocationId: randomUUID(), node };
  return {
    id: randomUUID(),
    name,
    ...owner,
    address: node.address,
    port: 80,
    tags: [],
    meta: {},
    isHealthy: true,
    ...rest,
  };
}

/** Discovery on the first node, with a catalog that `publish` replaces. */
export async function openDiscovery(
  initial: ServiceInstance[] | undefined,
  options: Pick<DiscoveryOptions, 'settings' | 'dataDir'> & Partial<DiscoveryOptions>,
) {
  let instances = initial;
  const watchers = [];
  const watch = ({ kind }, onChange) => {
    watchers.push(onChange);
    return {
      get answer() {
        return instances && { kind, instances, nodes, frontends };
      },
      stop() {},
    };
  };
  const host = { nodeId: nodes[0].id, address: nodes[0].address, run: runHostTool, clock: systemClock };
  const discovery = await Discovery.open({
    ...host,
    lookups: { watch },
    log: createLogger('test', 'silent'),
    ...options,
  });
  const publish = (next: ServiceInstance[]) => {
    instances = next;
    for (const onChange of watchers) onChange();
  };
  return { discovery, publish };
}
