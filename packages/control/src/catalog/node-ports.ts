import { createHash } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import { type Frontend, type FrontendPort, portsOnNodesOf } from '@roost/shared/frontend';
import { partsOfJobKey } from '@roost/shared/job';
import { isLive } from '../state/lifecycle.ts';
import type { State } from '../state/state.ts';
import { selects } from './selection.ts';

/** The part of Kubernetes' range that lies above the ports that the scheduler chooses. */
const firstChosenPort = 32_001;
const chosenPortCount = 767;

/** The ports that frontends have on every node, which are no use to an allocation. */
export function portsOnNodes(state: State): number[] {
  return [...state.table('frontends').values()].flatMap(({ ports }) => ports.flatMap(portsOnNodesOf));
}

/** Chooses the node ports that are left open, keeping those that it has, and refuses any that something else holds. */
export function settleNodePorts(state: State, frontend: Frontend, known: Frontend | undefined): FrontendPort[] {
  if (frontend.ports.every((port) => portsOnNodesOf(port).length === 0)) return [...frontend.ports];
  const holders = holdersBesides(state, frontend);
  const had = new Set(known?.ports.flatMap((port) => portsOnNodesOf(port).map((each) => `${each}/${port.protocol}`)));
  for (const port of frontend.ports) {
    for (const number of portsOnNodesOf(port).filter(Boolean)) {
      const key = `${number}/${port.protocol}`;
      if (holders.has(key) && !had.has(key)) throw clash(frontend, port, number, holders.get(key));
      holders.set(key, 'another of its own ports');
    }
  }
  return frontend.ports.map((port) => {
    if (port.nodePort !== 0) return port;
    const isFree = (number: number): boolean => !holders.has(`${number}/${port.protocol}`);
    const before = known?.ports.find(
      ({ name, protocol }) => name === port.name && protocol === port.protocol,
    )?.nodePort;
    const nodePort = before && isFree(before) ? before : choose(frontend, port, isFree);
    holders.set(`${nodePort}/${port.protocol}`, 'another of its own ports');
    return { ...port, nodePort };
  });
}

/** By "80/tcp". A frontend may take over the host ports of its own pods, since it leads to them. */
function holdersBesides(state: State, frontend: Frontend): Map<string, string> {
  const holders = new Map<string, string>();
  // Whoever applies it may not be allowed to know of other namespaces.
  const isOwn = (namespace: string): boolean => namespace === frontend.namespace;
  for (const allocation of state.table('allocations').values()) {
    if (allocation.intent !== 'run' || !isLive(allocation)) continue;
    const { namespace, jobId } = partsOfJobKey(allocation.jobKey);
    const group = state.groupOf(allocation);
    if (group && namespace === frontend.namespace && selects(frontend, group)) continue;
    for (const { hostPort, label } of allocation.ports) {
      const only = group?.ports.find((port) => port.label === label)?.protocol;
      for (const protocol of only ? [only] : ['tcp', 'udp'])
        holders.set(`${hostPort}/${protocol}`, isOwn(namespace) ? `the job "${jobId}"` : 'a job in another namespace');
    }
  }
  for (const { namespace, name, ports } of state.table('frontends').values()) {
    if (namespace === frontend.namespace && name === frontend.name) continue;
    const holder = isOwn(namespace)
      ? `the Service "${name}" in the namespace "${namespace}"`
      : 'a Service in another namespace';
    for (const port of ports) for (const each of portsOnNodesOf(port)) holders.set(`${each}/${port.protocol}`, holder);
  }
  return holders;
}

/** Starts from the name, so a Service that is deleted and made again is where it was. */
function choose({ namespace, name }: Frontend, { port }: FrontendPort, isFree: (port: number) => boolean): number {
  const start = createHash('sha256').update(`${namespace}/${name}:${port}`).digest().readUInt32BE();
  for (let step = 0; step < chosenPortCount; step++) {
    const candidate = firstChosenPort + ((start + step) % chosenPortCount);
    if (isFree(candidate)) return candidate;
  }
  throw new RoostError('too-large', `All ${chosenPortCount} node ports that Roost chooses from are taken.`, {
    hint: `Give the port a nodePort from 30000 to ${firstChosenPort - 1}.`,
  });
}

function clash({ name }: Frontend, port: FrontendPort, number: number, holder: string | undefined): RoostError {
  const wanted = `${number}/${port.protocol.toUpperCase()}`;
  const hint =
    number === port.nodePort
      ? 'Give it another nodePort, or none to have one chosen.'
      : 'A LoadBalancer has no address of its own here. Give it another port, or use the type NodePort.';
  return new RoostError('conflict', `Service "${name}" cannot have port ${wanted} of the nodes: ${holder} has it.`, {
    hint,
  });
}
