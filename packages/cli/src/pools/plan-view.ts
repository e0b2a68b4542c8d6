import { formatDuration } from '@roost/shared/duration';
import type { WirePoolPlan } from '@roost/shared/wire/pool';
import { counted } from '@roost/shared/words';
import { fields, section, status, tableOfUsedColumns } from '../terminal/layout.ts';
import { type Line, type Style, styled } from '../terminal/output.ts';
import { mostRows } from '../views/placements.ts';
import { describeNotes } from './views.ts';

export function describePlan(plan: WirePoolPlan, isVerbose = false): Line[] {
  const { Nodes, AtOnce, TimePerNodeMs } = plan;
  const rows = Nodes.map((node, at) => [at + 1, node.Name, node.Datacenter, status(node.State), node.Reason]);
  const shown = rows.filter((_, at) => isVerbose || at < mostRows || Nodes[at]?.State === 'blocked');
  const order = [
    ...tableOfUsedColumns(['#', 'Node', 'DC', 'State', 'Why'], shown),
    ...(shown.length < rows.length ? [`… and ${rows.length - shown.length} more; -verbose lists every node`] : []),
  ];
  // 25 nodes, 2 at once, take 13 turns.
  const totalMs = Math.ceil(Nodes.length / Math.max(1, AtOnce)) * TimePerNodeMs;
  const estimate = fields({
    'At Once': AtOnce,
    'Time per Node': `${formatDuration(TimePerNodeMs)} (${plan.IsMeasured ? "the pool's median" : 'a guess, until a node has been timed'})`,
    'Time in All': `about ${formatDuration(totalMs)}`,
    'Windows Needed': plan.WindowsNeeded ?? 'none, since the pool may update at any time',
  });
  return [
    styled('bold', `Pool ${JSON.stringify(plan.Pool)}: ${counted(Nodes.length, 'node')} to update to ${plan.To}`),
    ...plan.Changes.flatMap(({ From, NodeCount, Diff }) =>
      section(`Changes from ${From}, on ${counted(NodeCount, 'node')}`, diffLines(Diff)),
    ),
    ...section('Order', order),
    ...section('Estimate', estimate),
    ...(plan.Notes.length > 0 ? ['', ...describeNotes(plan.Notes)] : []),
  ];
}

const markStyles: Readonly<Record<string, Style>> = { '+': 'green', '-': 'red', '@': 'cyan' };

function diffLines(diff: string): Line[] {
  const lines = diff.replaceAll('\t', '    ').replace(/\n$/, '').split('\n');
  return lines.map((line) => {
    const style = markStyles[line.charAt(0)];
    return style ? styled(style, line) : line;
  });
}
