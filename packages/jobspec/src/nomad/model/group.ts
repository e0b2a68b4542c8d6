import { type Group, isSystem, type JobType, type Port, type Task } from '@roost/shared/job';
import type { Block } from './block.ts';
import { readConstraints } from './constraints.ts';
import { isDefault, isObject, withoutUndefined } from './json-values.ts';
import { limits } from './limits.ts';
import { readName } from './names.ts';
import { inOrder } from './order.ts';
import { mergeUpdate, readRestart, readUpdate, type UpdateLayer } from './policies.ts';
import { readAffinities, readSpreads } from './preferences.ts';
import {
  type MigrateLayer,
  mergeMigrate,
  mergeReschedule,
  type RescheduleLayer,
  readDisconnect,
  readMigrate,
  readReschedule,
} from './replacement.ts';
import { readServices } from './services.ts';
import { readTask } from './task.ts';
import { ephemeralDiskRules, groupRules, networkRules, portRules } from './unused-fields.ts';
import { quote } from './wording.ts';

interface JobContext {
  readonly jobName: string;
  readonly type: JobType;
  readonly jobUpdate: UpdateLayer;
  readonly jobReschedule: RescheduleLayer;
  readonly jobMigrate: MigrateLayer;
  readonly groupNames: Set<string>;
  readonly groupsByStaticPort: Map<number, string>;
}

export function readGroup(block: Block, job: JobContext): Group {
  const { type } = job;
  const name = readName(block, 'Name', 'group', job.groupNames);
  const networks = block.blocks('Networks');
  const ports = readPorts(networks);
  const taskBlocks = block.blocks('Tasks', limits.tasksPerGroup);
  if (taskBlocks.length === 0) block.invalid('Tasks', 'is missing.', 'A group needs at least one task.');
  const owner = {
    jobName: job.jobName,
    groupName: name,
    portLabels: new Set(ports.map((port) => port.label)),
    groupTasks: taskBlocks.flatMap((task) => task.text('Name') ?? []),
  };
  const context = { owner, type, groupRestart: readRestart(block), taskNames: new Set<string>() };
  const tasks = taskBlocks.flatMap((task) => readTask(task, context) ?? []);
  const [, secondLeader] = taskBlocks.filter((task) => task.peek('Leader') === true);
  secondLeader?.invalid('Leader', 'is also set on an earlier task.', 'A group has at most one leader.');
  const group = {
    name,
    count: readCount(block, type),
    meta: block.textMap('Meta'),
    constraints: readConstraints(block, 'group'),
    update: mergeUpdate(type, job.jobUpdate, readUpdate(block, type)),
    ports,
    services: readServices(block, owner),
    tasks,
    affinities: readAffinities(block, type),
    spreads: readSpreads(block, type),
    reschedule: mergeReschedule(type, job.jobReschedule, readReschedule(block, 'ReschedulePolicy', type)),
    migrate: mergeMigrate(type, job.jobMigrate, readMigrate(block, type)),
    disconnect: readDisconnect(block, type),
    networkMode: readNetworkMode(networks, tasks),
    hasStickyDisk: readStickiness(block.block('EphemeralDisk')),
    shutdownDelayMs: block.durationMs('ShutdownDelay'),
    labels: block.take('Labels') === undefined ? undefined : block.textMap('Labels'),
    rolloutKey: block.take('RolloutKey') === '' ? '' : block.text('RolloutKey'),
  };
  if (isSystem(type) && group.count > 0) noticeSharedPorts(block, group, job.groupsByStaticPort);
  for (const network of networks) network.finish(networkRules);
  block.finish(groupRules);
  return withoutUndefined(group);
}

/** Not an error, since constraints may keep the two groups on different nodes. */
function noticeSharedPorts(block: Block, group: Pick<Group, 'name' | 'ports'>, holders: Map<number, string>): void {
  for (const number of new Set(group.ports.flatMap((port) => port.static ?? []))) {
    const holder = holders.get(number);
    if (holder === undefined) holders.set(number, group.name);
    else {
      const clash = `the static port ${number} is also in group ${quote(holder)}, so a node can run only one of the two.`;
      block.notice('Networks', `${clash} Change a port, unless constraints keep them apart.`);
    }
  }
}

function readStickiness(disk: Block): true | undefined {
  const isSticky = disk.flag('Sticky');
  const migrates = disk.flag('Migrate');
  if (migrates)
    disk.notice('Migrate', 'migrate acts as sticky: the data stays on its node, and so does the allocation.');
  disk.finish(ephemeralDiskRules);
  return isSticky || migrates || undefined;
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

function readPorts(networks: readonly Block[]): Port[] {
  const blocks = ['ReservedPorts', 'DynamicPorts'].flatMap((key) => networks.flatMap((network) => network.blocks(key)));
  const labels = new Set<string>();
  const labelsByNumber = new Map<number, string>();
  const ports = blocks.map((block) => readPort(block, labels, labelsByNumber));
  ports.sort((a, b) => Number(a.static === undefined) - Number(b.static === undefined));
  const order = networks.flatMap((network) => network.texts('PortOrder'));
  return inOrder(ports, order, (port) => port.label);
}

function readNetworkMode(networks: readonly Block[], tasks: readonly Task[]): Group['networkMode'] {
  let shared: Group['networkMode'];
  for (const network of networks) {
    const given = network.text('Mode');
    const mode = given?.startsWith('cni/')
      ? network.unsupported('Mode', `mode ${quote(given)} (a network made by CNI plugins)`, 'Use mode "bridge".')
      : network.oneOf('Mode', ['host', 'bridge', 'none']);
    if (mode === undefined || mode === 'host') continue;
    if (shared && shared !== mode) network.invalid('Mode', `contradicts the earlier network's, ${quote(shared)}.`);
    shared = mode;
    const outsider = tasks.find((task) => task.config.driver !== 'docker');
    if (!outsider) continue;
    const what = `mode ${quote(mode)} for the ${outsider.config.driver} task ${quote(outsider.name)}`;
    network.unsupported('Mode', what, 'Remove mode, or run the task with docker.');
  }
  return shared;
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
