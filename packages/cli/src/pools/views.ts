import type { WireNodePool, WirePoolNode, WirePoolProgress, WirePoolStatus } from '@roost/shared/wire/pool';
import { ago, counted, formatTime, shellWord } from '@roost/shared/words';
import { formatAge } from '../kubectl/age.ts';
import { type Cell, fields, section, status, table, tableOfUsedColumns } from '../terminal/layout.ts';
import { type Line, type Piece, styled, textOf } from '../terminal/output.ts';
import { describeDiagnosis } from '../views/diagnosis.ts';
import { mostRows, nameNodes } from '../views/placements.ts';

/** What `oc get mcp` prints between NAME and AGE. */
export function poolColumns({ Status }: WireNodePool): Record<string, Cell> {
  return {
    CONFIG: Status.Config || '<none>',
    UPDATED: truth(Status.Updated),
    UPDATING: truth(Status.Updating),
    DEGRADED: Status.Degraded ? styled('red', 'True') : 'False',
    MACHINECOUNT: Status.MachineCount,
    READYMACHINECOUNT: Status.ReadyMachineCount,
    UPDATEDMACHINECOUNT: Status.UpdatedMachineCount,
    DEGRADEDMACHINECOUNT: Status.DegradedMachineCount,
  };
}

export function truth(isTrue: boolean): string {
  return isTrue ? 'True' : 'False';
}

export function poolTable(pools: readonly WireNodePool[]): Line[] {
  const rows = pools.map((pool) => ({
    NAME: pool.Name,
    ...poolColumns(pool),
    AGE: formatAge(pool.CreateTimeMs * 1e6, Date.now()),
  }));
  return table(Object.keys(rows[0] ?? {}), rows.map(Object.values));
}

export function describePool(progress: WirePoolProgress, isVerbose = false): Line[] {
  const { Pool, Nodes } = progress;
  const { Config, TargetConfig, Window } = Pool.Status;
  const windows = Pool.Windows.map(({ Cron, Duration, TimeZone }) => `"${Cron}" for ${Duration}, ${TimeZone}`);
  const facts = fields({
    Name: Pool.Name,
    Description: Pool.Description,
    Status: summaryOf(Pool),
    Config,
    'Target Config': TargetConfig === Config ? undefined : TargetConfig,
    'Target Version': Pool.Status.TargetVersion,
    'Node Selector': Pool.NodeSelector,
    'Config Selector': Pool.ConfigSelector,
    Parent: Pool.NodeSelector && Pool.Parent,
    Paused: String(Pool.Paused),
    'Max Unavailable': Pool.MaxUnavailable,
    'Allow Downtime': String(Pool.AllowDowntime),
    'Step Timeout': Pool.StepTimeout,
    Windows: windows.join('; '),
    [Window && Window.OpensAtMs <= Date.now() ? 'Open Window' : 'Next Window']: Window
      ? `${formatTime(Window.OpensAtMs)} to ${formatTime(Window.ClosesAtMs)}`
      : undefined,
    After: Pool.After.length > 0 ? `${Pool.After.join(', ')}, and a soak of ${Pool.Soak}` : undefined,
  });
  const next = describeNext(progress);
  return [
    ...facts,
    ...section('Meta', table([], Object.entries(Pool.Meta ?? {}))),
    ...section('Nodes', memberTable(Nodes, isVerbose ? Number.POSITIVE_INFINITY : mostRows)),
    ...Nodes.flatMap(describeFailure),
    ...(next.length > 0 ? ['', ...next] : []),
  ];
}

export function summaryOf({ Paused, Status }: WireNodePool): string {
  const states = { degraded: Status.Degraded, updated: Status.Updated, updating: Status.Updating, paused: Paused };
  const [state = 'waiting'] = Object.entries(states).find(([, holds]) => holds) ?? [];
  return `${state}, ${Status.UpdatedMachineCount} of ${counted(Status.MachineCount, 'node')} updated`;
}

const urgency: readonly WirePoolNode['State'][] = ['degraded', 'updating', 'blocked', 'skipped', 'waiting', 'updated'];

/** One row a node while that is short enough to read, and otherwise one row a reason, the most urgent first. */
export function memberTable(nodes: readonly WirePoolNode[], most: number): Line[] {
  if (nodes.length === 0) return [];
  const groups =
    nodes.length <= most
      ? nodes.map((first) => ({ first, names: [first.Name], versions: new Set([first.Version]) }))
      : groupAlike(nodes);
  const rows = groups.slice(0, most).map(({ first, names, versions }) => {
    const isTimed = names.length === 1 && first.Step !== '' && first.SinceMs > 0;
    const since = isTimed ? ago(first.SinceMs) : '';
    return [nameNodes(names), status(first.State), first.Step, since, [...versions].join(','), first.Reason];
  });
  const lines = tableOfUsedColumns(['Node', 'State', 'Step', 'Since', 'Version', 'Why'], rows);
  return groups.length > most ? [...lines, `… and ${groups.length - most} more; -verbose lists every node`] : lines;
}

interface Group {
  readonly first: WirePoolNode;
  readonly names: string[];
  readonly versions: Set<string>;
}

export function groupAlike(nodes: readonly WirePoolNode[]): Group[] {
  const groups = new Map<string, Group>();
  for (const node of nodes) {
    const group = groups.get(standingOf(node)) ?? { first: node, names: [], versions: new Set() };
    group.versions.add(node.Version);
    group.names.push(node.Name);
    groups.set(standingOf(node), group);
  }
  return [...groups.values()].sort((a, b) => urgency.indexOf(a.first.State) - urgency.indexOf(b.first.State));
}

/** "updating (drain)". */
export function stateOf({ State, Step }: WirePoolNode): Piece {
  const word = status(State);
  const text = Step ? `${State} (${Step})` : State;
  return typeof word === 'string' ? text : styled(word.style, text);
}

export function standingOf(node: WirePoolNode): string {
  return `${textOf(stateOf(node))}${node.Reason && `: ${node.Reason}`}`;
}

export function describeFailure({ Name, Step, Output }: WirePoolNode): Line[] {
  if (Output.trim() === '') return [];
  // Marked, so that a command's output cannot pass for a message of ours. A bare CR is how apt redraws a line.
  const lines = Output.trimEnd().split(/\r*\n|\r/);
  return section(
    `Output of ${Step} on ${Name}`,
    lines.map((line) => `  | ${line.replaceAll('\t', '  ')}`),
  );
}

/** What the pool waits for, and what to do about it. */
export function describeNext({ Pool, Nodes }: WirePoolProgress): Line[] {
  const isEmpty = Nodes.length === 0 && Pool.Name !== 'default';
  const fill = Pool.NodeSelector
    ? `Give some the labels ${Pool.NodeSelector}, with: roost node label`
    : `Start an agent with --node-pool ${shellWord(Pool.Name)}`;
  return [...(isEmpty ? [`It has no nodes. ${fill}`] : []), ...describeNotes(Pool.Status.Notes)];
}

export function describeNotes(notes: WirePoolStatus['Notes']): Line[] {
  return notes.flatMap(({ Message, ...rest }) => describeDiagnosis({ Summary: Message, ...rest }));
}
