import type { WireNodeStub } from '@roost/shared/wire/node';
import type { WirePoolNode } from '@roost/shared/wire/pool';
import { shortId } from '@roost/shared/words';
import { formatLabels } from '../kubectl/selector.ts';
import { stateOf } from '../pools/views.ts';
import { status, table } from '../terminal/layout.ts';
import { type Line, styled } from '../terminal/output.ts';

export function nodeTable(
  nodes: readonly WireNodeStub[],
  updates: ReadonlyMap<string, WirePoolNode>,
  isVerbose = false,
): Line[] {
  if (nodes.length === 0) return ['No nodes. Join one with the line that "roost server" prints.'];
  const rows = nodes.map((node) => {
    const update = updates.get(node.ID);
    return [
      shortId(node.ID, isVerbose),
      node.Name,
      node.Datacenter,
      node.NodePool,
      update ? stateOf(update) : '-',
      node.Version,
      node.Address,
      usableDrivers(node).join(',') || styled('red', 'none'),
      status(node.Drain ? 'draining' : node.SchedulingEligibility),
      status(node.Status),
      ...(isVerbose ? [formatLabels(node.Labels) || '<none>'] : []),
    ];
  });
  const header = ['ID', 'Name', 'DC', 'Node Pool', 'Update', 'Version', 'Address', 'Drivers', 'Eligibility', 'Status'];
  return table(isVerbose ? [...header, 'Labels'] : header, rows);
}

export function usableDrivers(node: WireNodeStub): string[] {
  return Object.entries(node.Drivers).flatMap(([name, driver]) => (driver.Healthy ? [name] : []));
}
