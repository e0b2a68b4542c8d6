import { isHealthy, type ObservedServer } from '../autopilot/observe.ts';
import type { Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { isOrdered } from './member.ts';
import { hostOrderFor } from './reports.ts';

/** Why the node's host must stay up for the servers' sake, as a clause. `rivals` are the nodes that have their turn. */
export function whyVotersNeed(
  node: Node,
  servers: readonly ObservedServer[],
  rivals: Iterable<Node>,
): string | undefined {
  const voters = servers.filter(({ isVoter }) => isVoter);
  const own = voters.find((voter) => sharesHost(node, voter));
  const others = voters.filter((voter) => !sharesHost(node, voter));
  // With every voter on one host, there is no better time to wait for.
  if (!own || others.length === 0) return undefined;
  const subject = `it carries the voting server ${own.name}`;
  for (const rival of rivals) {
    if (rival.id !== node.id && voters.some((voter) => sharesHost(rival, voter)))
      return `${subject}, and such hosts go one at a time, now ${rival.name}`;
  }
  const [healthy, needed] = [others.filter(isHealthy).length, Math.floor(voters.length / 2) + 1];
  if (healthy >= needed) return undefined;
  const fix = others.length < needed ? 'add a server on another host' : 'see: roost operator autopilot health';
  return `${subject}, and the quorum needs ${needed} healthy voters on other hosts, which have ${healthy} (${fix})`;
}

/** From the order on, since the agent's word that it reboots may be lost with the host. */
export function isRebooting(state: State, server: Pick<ObservedServer, 'machineId'>): boolean {
  return [...state.rosters.busy].some(
    (node) => sharesHost(node, server) && isOrdered(node) && hostOrderFor(state, node)?.content.reboot !== 'never',
  );
}

function sharesHost(node: Node, { machineId }: Pick<ObservedServer, 'machineId'>): boolean {
  return machineId !== undefined && machineId === node.machineId;
}
