import { type Group, isSystem, type JobType } from '@roost/shared/job';
import { withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { readConstraints } from './constraints.ts';
import { isObject } from './json-values.ts';
import { limits } from './limits.ts';
import { readName } from './names.ts';
import { readNetworkSettings, readPorts, type StaticPorts, withoutMapping } from './networks.ts';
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
import { readTies } from './start-order.ts';
import { readTask } from './task.ts';
import { ephemeralDiskRules, groupRules, networkRules } from './unused-fields.ts';
import { readVolumes } from './volumes.ts';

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
  const staticPorts: StaticPorts = new Map();
  const ports = readPorts(networks, staticPorts);
  const { volumes, isSticky } = readVolumes(block);
  const taskBlocks = block.blocks('Tasks', limits.tasksPerGroup);
  if (taskBlocks.length === 0) block.invalid('Tasks', 'is missing.', 'A group needs at least one task.');
  const owner = {
    jobName: job.jobName,
    groupName: name,
    portLabels: new Set(ports.map((port) => port.label)),
    groupTasks: taskBlocks.flatMap((task) => task.text('Name') ?? []),
  };
  const context = {
    owner,
    type,
    groupRestart: readRestart(block),
    taskNames: new Set<string>(),
    ports,
    staticPorts,
    volumes,
  };
  const tasks = taskBlocks.flatMap((task) => readTask(task, context) ?? []);
  const [, secondLeader] = taskBlocks.filter((task) => task.peek('Leader') === true);
  secondLeader?.invalid('Leader', 'is also set on an earlier task.', 'A group has at most one leader.');
  const hostPorts = withoutMapping(networks, { tasks, ports });
  const group = {
    name,
    count: readCount(block, type),
    meta: block.textMap('Meta'),
    constraints: readConstraints(block, 'group'),
    update: mergeUpdate(type, job.jobUpdate, readUpdate(block, type)),
    ports: hostPorts,
    services: readServices(block, { ...owner, portLabels: new Set(ports.map((port) => port.label)) }),
    tasks,
    affinities: readAffinities(block, type),
    spreads: readSpreads(block, type),
    reschedule: mergeReschedule(type, job.jobReschedule, readReschedule(block, 'ReschedulePolicy', type)),
    migrate: mergeMigrate(type, job.jobMigrate, readMigrate(block, type)),
    disconnect: readDisconnect(block, type),
    ...readNetworkSettings(networks, { tasks, ports: hostPorts }),
    ...readTies(block, type),
    volumes,
    hasStickyDisk: readStickiness(block.block('EphemeralDisk')) || isSticky || undefined,
    shutdownDelayMs: block.durationMs('ShutdownDelay'),
    labels: block.take('Labels') === undefined ? undefined : block.textMap('Labels'),
    rolloutKey: block.take('RolloutKey') === '' ? '' : block.text('RolloutKey'),
  };
  if (volumes?.some((volume) => volume.isPerAllocation) && (isSystem(type) || group.update.canary > 0)) {
    block.invalid('Volumes', 'cannot have per_alloc in a system job, or with canaries.', 'Remove per_alloc.');
  }
  if (isSystem(type) && group.count > 0) noticeSharedPorts(block, group, job.groupsByStaticPort);
  for (const network of networks) network.finish(networkRules);
  block.finish(groupRules);
  return withoutUndefined(group);
}

/** Not an error, since constraints may keep the two groups on different nodes. */
function noticeSharedPorts(block: Block, group: Pick<Group, 'name' | 'ports'>, holders: Map<number, string>): void {
  for (const number of new Set(group.ports.flatMap((port) => (port.hostNetwork ? [] : (port.static ?? []))))) {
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
