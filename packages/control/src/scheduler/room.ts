import assert from 'node:assert';
import type { AssignedPort } from '@roost/shared/allocation';
import type { Group, Port } from '@roost/shared/job';
import type { Resources } from '@roost/shared/node';
import { portsOnNodes } from '../catalog/node-ports.ts';
import type { Blueprint } from '../rollout/allocations.ts';
import { isOccupying } from '../state/lifecycle.ts';
import type { Allocation, Node, Obstacle } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { containerNamesOf } from './data.ts';
import { addressOf } from './host-offers.ts';

/** What is left on a node. */
export interface Room {
  readonly node: Node;
  readonly cpuMhz: number;
  readonly memoryMiB: number;
  /** Each port in use, with whoever has it on some address. */
  readonly ports: ReadonlyMap<number, readonly Occupant[]>;
  /** Those whose containers have names of their own. */
  readonly named?: readonly Occupant[];
}

const noPorts: Room['ports'] = new Map();

export type Occupant = Pick<Allocation, 'seat' | 'resources' | 'ports' | 'jobKey' | 'group' | 'containerNames'>;

/** What an allocation of a group would hold on a node, but for its dynamic ports. */
export function occupantFor(node: Node, { version, group }: Blueprint, seat: string): Occupant {
  const ports = group.ports.flatMap((port) => (port.static ? [assignedAs(node, port, port.static)] : []));
  const containerNames = containerNamesOf(group);
  return { seat, jobKey: version.jobKey, group: group.name, resources: resourcesOf(group), ports, containerNames };
}

export function roomOn(state: State, node: Node, seat?: string): Room {
  return roomAmong(node, state.allocationsOn(node.id).filter(isOccupying), seat);
}

/** `seat` is left out of the sum, for an allocation that will take it over. */
export function roomAmong(node: Node, occupants: readonly Occupant[], seat?: string): Room {
  let cpuMhz = node.total.cpuMhz - node.reserved.cpuMhz;
  let memoryMiB = node.total.memoryMiB - node.reserved.memoryMiB;
  let ports: Map<number, Occupant[]> | undefined;
  let named: Occupant[] | undefined;
  let seats: Map<string, Resources> | undefined;
  for (const allocation of occupants) {
    if (allocation.seat === seat) continue;
    // Those that share a seat run in turn, so the seat needs only the most that any of them does.
    seats ??= new Map();
    const held = seats.get(allocation.seat);
    const needed = held ? larger(held, allocation.resources) : allocation.resources;
    seats.set(allocation.seat, needed);
    cpuMhz -= needed.cpuMhz - (held?.cpuMhz ?? 0);
    memoryMiB -= needed.memoryMiB - (held?.memoryMiB ?? 0);
    if (allocation.containerNames) named = [...(named ?? []), allocation];
    for (const { hostPort } of allocation.ports) {
      ports ??= new Map();
      if (!ports.get(hostPort)?.push(allocation)) ports.set(hostPort, [allocation]);
    }
  }
  return { node, cpuMhz, memoryMiB, ports: ports ?? noPorts, named };
}

export function shortageOf(room: Room, group: Group): Obstacle | undefined {
  const { cpuMhz, memoryMiB } = resourcesOf(group);
  if (memoryMiB > room.memoryMiB) {
    return {
      kind: 'memory',
      reason: `it has ${Math.max(0, room.memoryMiB)} MiB of memory free, and the group needs ${memoryMiB}`,
    };
  }
  if (cpuMhz > room.cpuMhz) {
    return { kind: 'cpu', reason: `it has ${Math.max(0, room.cpuMhz)} MHz of CPU free, and the group needs ${cpuMhz}` };
  }
  for (const other of room.named ?? []) {
    const name = containerNamesOf(group)?.find((each) => other.containerNames?.includes(each));
    if (name !== undefined) return { kind: 'port', reason: `the container name "${name}" ${takenBy(other)}` };
  }
  return group.ports.length > 0 ? portShortageOf(room, group) : undefined;
}

export function isShortage(obstacle: Obstacle | undefined): boolean {
  return obstacle?.kind === 'cpu' || obstacle?.kind === 'memory' || obstacle?.kind === 'port';
}

/** Keeps the predecessor's dynamic ports where it can. Others start from the id, so a freed port is not reused at once. */
export function assignPorts(
  state: State,
  room: Room,
  group: Group,
  id: string,
  predecessor?: Allocation,
): AssignedPort[] {
  if (group.ports.length === 0) return [];
  const { min, max } = room.node.dynamicPorts;
  const size = max - min + 1;
  const assigned: AssignedPort[] = [];
  const isFree = (port: number): boolean =>
    !isTaken(room, group, port) && !assigned.some(({ hostPort }) => hostPort === port);
  const start = Number.parseInt(id.slice(0, 8), 16) || 0;
  const choose = (label: string): number => {
    const kept = predecessor?.ports.find((port) => port.label === label)?.hostPort;
    if (kept !== undefined && kept >= min && kept <= max && isFree(kept)) return kept;
    // A port that a frontend has on every node is the last resort.
    for (const shunned of [portsOnNodes(state), []]) {
      for (let step = 0; step < size; step++) {
        const port = min + ((start + step) % size);
        if (isFree(port) && !shunned.includes(port)) return port;
      }
    }
    assert.fail('ports are assigned only where there is room');
  };
  for (const port of group.ports) assigned.push(assignedAs(room.node, port, port.static ?? choose(port.label)));
  // An array that has been pushed to has room for 17, and this one lasts as long as its allocation.
  return assigned.slice();
}

function assignedAs(node: Node, port: Port, hostPort: number): AssignedPort {
  const { label, to, protocol } = port;
  const address = addressOf(node, port);
  return { label, hostPort, to, ...(address !== undefined && { address }), ...(protocol && { protocol }) };
}

const resourcesByGroup = new WeakMap<Group, Resources>();

export function resourcesOf(group: Group): Resources {
  let sum = resourcesByGroup.get(group);
  if (!sum) {
    sum = {
      cpuMhz: group.tasks.reduce((total, task) => total + task.resources.cpuMhz, 0),
      memoryMiB: group.tasks.reduce((total, task) => total + task.resources.memoryMiB, 0),
    };
    resourcesByGroup.set(group, sum);
  }
  return sum;
}

function portShortageOf(room: Room, group: Group): Obstacle | undefined {
  const { reservedPorts, dynamicPorts } = room.node;
  let dynamic = 0;
  for (const port of group.ports) {
    if (port.static === undefined) dynamic += 1;
    else if (reservedPorts.includes(port.static))
      return { kind: 'port', reason: `its agent reserves port ${port.static}` };
    const reason = port.static === undefined ? undefined : whyTaken(room, group, port, port.static);
    if (reason) return { kind: 'port', reason };
  }
  const { min, max } = dynamicPorts;
  const size = max - min + 1;
  if (size >= room.ports.size + reservedPorts.length + group.ports.length) return undefined;
  let free = 0;
  for (let port = min; port <= max && free < dynamic; port++) if (!isTaken(room, group, port)) free += 1;
  return free >= dynamic
    ? undefined
    : { kind: 'port', reason: `it has too few dynamic ports free between ${min} and ${max}` };
}

/** One number on two addresses, or for two protocols, is no clash. */
function whyTaken({ node, ports }: Room, group: Group, port: Port, number: number): string | undefined {
  const address = addressOf(node, port);
  const overlaps = (other: string | undefined, protocol: Port['protocol']): boolean => {
    if (protocol && port.protocol && protocol !== port.protocol) return false;
    const both = [address ?? node.address, other ?? node.address];
    return both[0] === both[1] || both.includes('0.0.0.0') || both.includes('::');
  };
  const named = `its port ${number}${port.protocol ? `/${port.protocol}` : ''}${address === undefined ? '' : ` on ${address}`}`;
  const holder = ports
    .get(number)
    ?.find((each) => each.ports.some((held) => held.hostPort === number && overlaps(held.address, held.protocol)));
  if (holder) return `${named} ${takenBy(holder)}`;
  const twin = group.ports.find(
    (other) =>
      other.static === number &&
      other.hostNetwork !== port.hostNetwork &&
      overlaps(addressOf(node, other), other.protocol),
  );
  return twin && `${named} would serve both "${port.label}" and "${twin.label}", whose networks share an address there`;
}

function takenBy({ group, jobKey }: Occupant): string {
  return `is taken by group "${group}" of the job ${jobKey}`;
}

function isTaken(room: Room, group: Group, port: number): boolean {
  return (
    room.ports.has(port) || room.node.reservedPorts.includes(port) || group.ports.some((each) => each.static === port)
  );
}

function larger(a: Resources, b: Resources): Resources {
  return { cpuMhz: Math.max(a.cpuMhz, b.cpuMhz), memoryMiB: Math.max(a.memoryMiB, b.memoryMiB) };
}
