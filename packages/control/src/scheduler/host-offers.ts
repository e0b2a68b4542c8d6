import type { Group, Port } from '@roost/shared/job';
import type { GroupVolume } from '@roost/shared/task-files';
import type { Node, Obstacle } from '../state/records.ts';
import { resolveOperand } from './constraints.ts';

/** A host volume or network that the group asks for and the node's agent does not offer. Without `index`, any will do. */
export function missingOfferOn(node: Node, group: Group, index?: number): Obstacle | undefined {
  for (const volume of group.volumes ?? []) {
    const reason = whyNoVolume(node, group, volume, index);
    if (reason) return { kind: 'constraint', reason };
  }
  for (const port of group.ports) {
    if (port.hostNetwork === undefined || addressOf(node, port) !== undefined) continue;
    const name = resolveOperand(node, port.hostNetwork) ?? port.hostNetwork;
    const reason = `it has no host network "${name}"; add host_network "${name}" { cidr = "…" } to its client block`;
    return { kind: 'constraint', reason };
  }
  return undefined;
}

/** Nothing for a port that names neither a network nor an address. */
export function addressOf(node: Node, { hostNetwork, address }: Port): string | undefined {
  if (hostNetwork === undefined) return address;
  const name = resolveOperand(node, hostNetwork);
  return node.hostNetworks?.find((network) => network.name === name)?.address;
}

export function hasVolumePerAllocation(group: Group): boolean {
  return group.volumes?.some(({ isPerAllocation }) => isPerAllocation) ?? false;
}

function whyNoVolume(node: Node, group: Group, volume: GroupVolume, index: number | undefined): string | undefined {
  const { source, isPerAllocation } = volume;
  const name = isPerAllocation ? `${source}[${index ?? 0}]` : source;
  const isAnyIndex = isPerAllocation && index === undefined;
  const offers = (node.hostVolumes ?? []).filter((offer) =>
    isAnyIndex ? offer.name.startsWith(`${source}[`) : offer.name === name,
  );
  if (offers.length === 0) {
    return `it has no host volume "${name}"; add host_volume "${name}" { path = "…" } to its client block`;
  }
  return offers.every(({ isReadOnly }) => isReadOnly) && isWritten(group, volume)
    ? `its host volume "${name}" is read-only, and the group asks to write to it`
    : undefined;
}

function isWritten(group: Group, { name, isReadOnly }: GroupVolume): boolean {
  const mounts = group.tasks.flatMap((task) => task.volumeMounts ?? []);
  return !isReadOnly && mounts.some((mount) => mount.volume === name && !mount.isReadOnly);
}
