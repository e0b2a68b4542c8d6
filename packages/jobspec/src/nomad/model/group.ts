import type { Group, JobType, Port } from '@roost/shared/job';
import type { Block } from './block.ts';
import { readConstraints } from './constraints.ts';
import { isSystem } from './defaults.ts';
import { isDefault, isObject, withoutUndefined } from './json-values.ts';
import { limits } from './limits.ts';
import { readName } from './names.ts';
import { mergeUpdate, readRestart, readUpdate, type UpdateLayer } from './policies.ts';
import { readServices } from './services.ts';
import { readTask } from './task.ts';
import { disconnectRules, ephemeralDiskRules, groupRules, networkRules, portRules } from './unused-fields.ts';
import { quote } from './wording.ts';

interface JobContext {
  readonly jobName: string;
  readonly type: JobType;
  readonly jobUpdate: UpdateLayer;
  readonly groupNames: Set<string>;
}

export function readGroup(block: Block, { jobName, type, jobUpdate, groupNames }: JobContext): Group {
  const name = readName(block, 'Name', 'group', groupNames);
  const ports = readPorts(block);
  const owner = { jobName, groupName: name, portLabels: new Set(ports.map((port) => port.label)) };
  const taskBlocks = block.blocks('Tasks', limits.tasksPerGroup);
  if (taskBlocks.length === 0) block.invalid('Tasks', 'is missing.', 'A group needs at least one task.');
  const context = {
    owner,
    type,
    groupRestart: readRestart(block),
    taskNames: new Set<string>(),
    isOnlyTask: taskBlocks.length === 1,
  };
  const group = {
    name,
    count: readCount(block, type),
    meta: block.textMap('Meta'),
    constraints: readConstraints(block, 'group'),
    update: mergeUpdate(type, jobUpdate, readUpdate(block, type)),
    ports,
    services: readServices(block, owner),
    tasks: taskBlocks.flatMap((task) => readTask(task, context) ?? []),
  };
  block.block('EphemeralDisk').finish(ephemeralDiskRules);
  block.block('Disconnect').finish(disconnectRules);
  block.finish(groupRules(type));
  return group;
}

function readCount(block: Block, type: JobType): number {
  const scaling = block.peek('Scaling');
  // As in Nomad, a group with a scaling block and no count starts at its minimum.
  const scalingMin = isObject(scaling)
    ? block.child(['Scaling'], scaling, 'scaling').integer('Min', 0, limits.count)
    : 1;
  const count = block.integer('Count', 0, limits.count) ?? scalingMin ?? 1;
  if (isSystem(type) && count > 1) {
    block.invalid('Count', `cannot be ${count} in a ${type} job, which runs once on each node.`, 'Remove count.');
  }
  return count;
}

/** Static ports come first, as in Nomad's JSON. */
function readPorts(group: Block): Port[] {
  const networks = group.blocks('Networks');
  const blocks = ['ReservedPorts', 'DynamicPorts'].flatMap((key) => networks.flatMap((network) => network.blocks(key)));
  const labels = new Set<string>();
  const labelsByNumber = new Map<number, string>();
  const ports = blocks.map((block) => readPort(block, labels, labelsByNumber));
  for (const network of networks) {
    const mode = network.text('Mode') ?? 'host';
    if (mode === 'bridge' || mode === 'none' || mode.startsWith('cni/')) {
      const instead = 'Remove mode, and list the labels of the ports in each docker task\'s "ports".';
      network.unsupported('Mode', `mode ${quote(mode)} (a network namespace shared by the group)`, instead);
    } else network.oneOf('Mode', ['host', 'bridge', 'none']);
    network.finish(networkRules);
  }
  return ports.sort((a, b) => Number(a.static === undefined) - Number(b.static === undefined));
}

function readPort(block: Block, labels: Set<string>, labelsByNumber: Map<number, string>): Port {
  const label = readName(block, 'Label', 'port', labels);
  if (label.includes('=')) block.invalid('Label', 'cannot hold "=", since it names environment variables.');
  const number = block.integer('Value', 0, 65_535) || undefined;
  // Nomad's -1 asks for the same port inside as outside, which is the default here.
  const to = Math.max(0, block.integer('To', -1, 65_535) ?? 0) || undefined;
  // Those two settings allow a number twice, and are refused by themselves.
  const mayRepeat = !isDefault(block.peek('HostNetwork'), 'default') || block.peek('IgnoreCollision');
  if (number !== undefined && !mayRepeat) {
    const holder = labelsByNumber.get(number);
    if (holder !== undefined) block.invalid('Value', `${number} is already taken by port ${quote(holder)}.`);
    labelsByNumber.set(number, label);
  }
  block.finish(portRules);
  return withoutUndefined({ label, static: number, to });
}
