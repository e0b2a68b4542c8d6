import type { WireAllocation } from '@roost/shared/wire/allocation';
import type { WireNode, WireNodeStub } from '@roost/shared/wire/node';
import type { WireDrainHoldout, WireDrainProgress } from '@roost/shared/wire/operations';
import type { WirePoolNode } from '@roost/shared/wire/pool';
import { ago, formatTime, shellWord, shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findNode } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { formatLabels } from '../../kubectl/selector.ts';
import { findUpdates } from '../../pools/find.ts';
import { describeFailure, standingOf } from '../../pools/views.ts';
import { fields, section, status, table } from '../../terminal/layout.ts';
import { type Line, styled } from '../../terminal/output.ts';
import { allocationTable } from '../../views/allocations.ts';
import { nodeTable, usableDrivers } from '../../views/nodes.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List nodes, or show what one runs and what is wrong with it',
  args: '[node]',
  flags: readFlags,
  examples: ['roost node status', 'roost node status -verbose pi-2'],
  async run(flags, word?: string): Promise<number> {
    const api = await connect(flags);
    if (word === undefined) {
      const nodes = await api.get<WireNodeStub[]>('/nodes');
      return show(flags, nodes, async () => nodeTable(nodes, await findUpdates(api, nodes), flags.verbose));
    }
    const node = await api.get<WireNode>(`/node/${(await findNode(api, word)).ID}`);
    return show(flags, node, async () => {
      const { Remaining } = await api.get<WireDrainProgress>(`/node/${node.ID}/drain`);
      const update = (await findUpdates(api, [node])).get(node.ID);
      return describeNode(node, update, await api.get(`/node/${node.ID}/allocations`), Remaining, flags.verbose);
    });
  },
});

function describeNode(
  node: WireNode,
  update: WirePoolNode | undefined,
  allocations: readonly WireAllocation[],
  holdouts: readonly WireDrainHoldout[],
  isVerbose = false,
): Line[] {
  const facts = fields({
    ID: node.ID,
    Name: node.Name,
    Address: node.Address,
    DC: node.Datacenter,
    'Node Pool': node.NodePool,
    Labels: formatLabels(node.Labels),
    'Host Config': update?.Config,
    Update: update && standingOf(update),
    Class: node.NodeClass,
    Version: node.Version,
    Allows: node.Consents.join(', '),
    Eligibility: status(node.SchedulingEligibility),
    Drain: describeDrain(node),
    'Drain Note': node.LastDrain?.Meta.message,
    Status: status(node.Status),
    Note: node.Status === 'ready' ? node.StatusDescription || undefined : undefined,
  });
  const awaited = holdouts.map(({ AllocID, Name, Reason }) => [shortId(AllocID, isVerbose), Name, Reason]);
  const drivers = Object.entries(node.Drivers).map(([name, driver]) => [
    name,
    status(driver.Healthy ? 'healthy' : 'unhealthy'),
    driver.HealthDescription,
  ]);
  const advice = adviceOn(node, update);
  return [
    ...facts,
    ...section('Drivers', table([], drivers)),
    ...section('Allocated Resources', describeUse(node, allocations)),
    ...section('Allocations', allocationTable(allocations, isVerbose)),
    ...section('Still to Drain', table([], awaited)),
    ...section('Meta', table([], Object.entries(node.Meta))),
    ...section('Attributes', isVerbose ? table([], Object.entries(node.Attributes).sort()) : []),
    ...(update ? describeFailure(update) : []),
    ...(advice.length > 0 ? ['', ...advice] : []),
  ];
}

function describeDrain({ DrainStrategy, LastDrain }: WireNode): string | undefined {
  if (!LastDrain) return undefined;
  if (!DrainStrategy) return `${LastDrain.Status} ${ago(Date.parse(LastDrain.UpdatedAt ?? ''))}`;
  const { ForceDeadline } = DrainStrategy;
  return `under way, ${ForceDeadline ? `until ${formatTime(Date.parse(ForceDeadline))}` : 'with no deadline'}`;
}

function describeUse({ NodeResources, ReservedResources }: WireNode, allocations: readonly WireAllocation[]): Line[] {
  const live = allocations.filter(
    (each) => each.DesiredStatus === 'run' && !['failed', 'complete', 'lost'].includes(each.ClientStatus),
  );
  const used = (resource: 'CPU' | 'MemoryMB'): number => live.reduce((sum, each) => sum + each.Resources[resource], 0);
  return fields({
    CPU: `${used('CPU')} of ${NodeResources.Cpu.CpuShares - ReservedResources.Cpu.CpuShares} MHz`,
    Memory: `${used('MemoryMB')} of ${NodeResources.Memory.MemoryMB - ReservedResources.Memory.MemoryMB} MiB`,
  });
}

function adviceOn(node: WireNode, update: WirePoolNode | undefined): Line[] {
  const name = shellWord(node.Name);
  const pool = shellWord(node.NodePool);
  // Its pool cordoned it, and may be rebooting it, so the advice below would mislead.
  if (update?.State === 'updating') return [`Its pool is updating it. Follow that: roost pool status -watch ${pool}`];
  if (update?.State === 'degraded') {
    return [styled('yellow', 'Its update failed, which halts its pool.'), `See what to do: roost pool status ${pool}`];
  }
  if (node.Status === 'down') {
    return [
      styled(
        'yellow',
        `Its agent fell silent, and it was marked as down ${ago(node.StatusUpdatedAt * 1000)}. Its tasks may still run.`,
      ),
      `Check the host, its network and its agent's log. If it is gone for good: roost node purge ${name}`,
    ];
  }
  if (node.Status === 'disconnected') return [styled('yellow', node.StatusDescription)];
  if (usableDrivers(node).length === 0) {
    return [
      styled('yellow', 'It has no working driver, so it can run nothing.'),
      'Start Docker there, or start its agent with --allow raw_exec.',
    ];
  }
  if (node.Drain) {
    return [
      styled('yellow', 'It is draining: its work moves elsewhere, and it gets nothing new.'),
      `Follow that: roost node drain -monitor ${name}`,
    ];
  }
  if (node.SchedulingEligibility === 'eligible') return [];
  return [
    styled('yellow', 'It is ineligible: it keeps what it runs, and gets nothing new.'),
    `Undo that: roost node eligibility -enable ${name}`,
  ];
}
