import { isIPv4 } from 'node:net';
import type { AssignedPort } from '@roost/shared/allocation';
import type { Frontend } from '@roost/shared/frontend';
import type { Group } from '@roost/shared/job';
import { isLive } from '../state/lifecycle.ts';
import { keysIn } from '../state/namespaced.ts';
import type { Allocation, Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { selects } from './selection.ts';

/** An allocation that may be sent traffic. The catalog is these, and is never stored. */
export interface Instance {
  readonly allocation: Allocation;
  /** As of the allocation's own version. */
  readonly group: Group;
  readonly node: Node;
}

export interface Endpoint {
  readonly allocationId: string;
  readonly address: string;
  readonly port: number;
}

export function instanceOf(state: State, allocation: Allocation): Instance | undefined {
  if (allocation.intent !== 'run' || !allocation.report.isPassing || !isLive(allocation)) return undefined;
  const node = state.node(allocation.nodeId);
  const group = state.groupOf(allocation);
  return group && node?.status === 'ready' ? { allocation, group, node } : undefined;
}

export function instancesIn(state: State, namespace: string): Instance[] {
  return allocationsIn(state, namespace).flatMap((allocation) => instanceOf(state, allocation) ?? []);
}

export function allocationsIn(state: State, namespace: string): Allocation[] {
  return keysIn(state, 'jobs', namespace).flatMap((jobKey) => [...state.allocationsOf(jobKey)]);
}

/** Where an instance takes the traffic of each of a frontend's ports, in their order. */
export function endpointsOf(frontend: Frontend, { allocation, group, node }: Instance): (Endpoint | undefined)[] {
  // A frontend's address is IPv4, and the kernel translates only within one family.
  if (!selects(frontend, group) || !isIPv4(node.address)) return [];
  return frontend.ports.map(({ target }) => {
    const port = allocation.ports.find((each) => isTarget(each, target));
    return port && { allocationId: allocation.id, address: node.address, port: port.hostPort };
  });
}

function isTarget({ label, to, hostPort }: AssignedPort, target: string | number): boolean {
  return target === label || target === (to ?? hostPort);
}
