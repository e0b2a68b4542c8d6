import type { WirePlacement } from '@roost/shared/wire/job';
import { counted, shortId, someOf } from '@roost/shared/words';
import { status, tableOfUsedColumns } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';

/** Nodes on which one group stands the same way, for the same reason. A node is named once for each allocation. */
export interface Standing {
  readonly first: WirePlacement;
  readonly nodeNames: readonly string[];
}

/** Up to this many rows are listed one by one. */
export const mostRows = 20;

const urgency: readonly WirePlacement['State'][] = [
  'failing',
  'starting',
  'unreachable',
  'waiting',
  'running',
  'complete',
  'left-out',
];

/** One row a node while that is short enough to read, and otherwise one row a reason, the most urgent first. */
export function placementTable(placements: readonly WirePlacement[], isVerbose = false, most = mostRows): Line[] {
  if (placements.length === 0) return [];
  const isListed = isVerbose || placements.length <= most;
  const standings = isListed
    ? placements.map((first) => ({ first, nodeNames: [first.NodeName] }))
    : standingsOf(placements);
  const shown = isListed ? standings : standings.slice(0, most);
  const rows = shown.map(({ first, nodeNames }) => [
    nameNodes(nodeNames),
    first.TaskGroup,
    status(first.State),
    describeVersion(first),
    nodeNames.length === 1 ? shortId(first.AllocID, isVerbose) : '',
    first.Reason,
  ]);
  const hidden = standings.length - shown.length;
  const lines = tableOfUsedColumns(['Node', 'Group', 'State', 'Version', 'Allocation', 'Why'], rows);
  return hidden > 0 ? [...lines, `… and ${hidden} more; -verbose lists every node`] : lines;
}

export function standingsOf(placements: readonly WirePlacement[]): Standing[] {
  const standings = new Map<string, { first: WirePlacement; nodeNames: string[] }>();
  for (const placement of placements) {
    const key = standingKeyOf(placement);
    const standing = standings.get(key) ?? { first: placement, nodeNames: [] };
    standing.nodeNames.push(placement.NodeName);
    standings.set(key, standing);
  }
  return [...standings.values()].sort((a, b) => urgency.indexOf(a.first.State) - urgency.indexOf(b.first.State));
}

/** Why an allocation is still starting is rarely true a moment later. */
export function withoutPassingReason(placement: WirePlacement): WirePlacement {
  return placement.State === 'starting' ? { ...placement, Reason: '' } : placement;
}

export function standingKeyOf({ TaskGroup, State, JobVersion, Canary, Reason }: WirePlacement): string {
  return JSON.stringify([TaskGroup, State, JobVersion, Canary, Reason]);
}

/** "a ×2, b", or "10 nodes (a ×2, b and 8 more)". */
export function nameNodes(names: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  const nodes = [...counts].map(([name, count]) => (count > 1 ? `${name} ×${count}` : name));
  return nodes.length > 3 ? `${counted(nodes.length, 'node')} (${someOf(nodes, 2)})` : nodes.join(', ');
}

export function describeVersion({ JobVersion, Canary }: WirePlacement): string {
  return JobVersion === null ? '' : `${JobVersion}${Canary ? ' (canary)' : ''}`;
}
