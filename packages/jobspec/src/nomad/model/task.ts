import type { DriverConfig } from '@roost/shared/driver-config';
import type { JobType, Lifecycle, Port, Task } from '@roost/shared/job';
import type { GroupVolume } from '@roost/shared/task-files';
import { withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import { readArtifacts } from './artifacts.ts';
import type { Block } from './block.ts';
import { readCarriedFiles, readVariableFiles } from './carried-files.ts';
import { readConstraints } from './constraints.ts';
import { judgeVault, readIdentity } from './credentials.ts';
import { readDriverConfig } from './driver-config.ts';
import { readEnvSources } from './env-sources.ts';
import { readsAsGpu, withGpu } from './gpus.ts';
import { isDefault } from './json-values.ts';
import { readPayloadFile } from './launching.ts';
import { readName } from './names.ts';
import type { StaticPorts } from './networks.ts';
import { mergeRestart, type RestartLayer, readRestart } from './policies.ts';
import { readAffinities } from './preferences.ts';
import { type Owner, readProbes, readServices } from './services.ts';
import { readSignal } from './signals.ts';
import { adoptPorts, readTaskPorts } from './task-ports.ts';
import { readTemplates } from './templates.ts';
import { resourcesRules, taskRules } from './unused-fields.ts';
import { readVolumeMounts } from './volumes.ts';

interface GroupContext {
  readonly owner: Owner;
  readonly type: JobType;
  readonly groupRestart: RestartLayer;
  readonly taskNames: Set<string>;
  /** The group's, to which a task adds its own. */
  readonly ports: Port[];
  readonly staticPorts: StaticPorts;
  readonly volumes: readonly GroupVolume[] | undefined;
}

/** Gives nothing when the task has no usable driver, which has then been reported. */
export function readTask(block: Block, context: GroupContext): Task | undefined {
  const name = readTaskName(block, context.taskNames);
  const resources = block.block('Resources');
  const ownPorts = readTaskPorts(resources, context.staticPorts);
  const portLabels = new Set([...context.owner.portLabels, ...ownPorts.map(({ label }) => label)]);
  const config = readDriverConfig(block, portLabels);
  const hasGpu = config?.driver === 'docker' && readsAsGpu(resources);
  const owner = { ...context.owner, taskName: name, portLabels };
  const templates = readTemplates(block);
  const task = {
    name,
    user: block.text('User'),
    env: readEnv(block),
    meta: block.textMap('Meta'),
    constraints: readConstraints(block, 'task'),
    resources: readResources(resources, config),
    templates,
    files: readCarriedFiles(block, templates),
    variableFiles: readVariableFiles(block),
    artifacts: readArtifacts(block),
    volumeMounts: readVolumeMounts(block, context.volumes ?? [], config),
    identity: readIdentity(block),
    restart: mergeRestart(context.type, context.groupRestart, readRestart(block)),
    killSignal: readSignal(block, 'KillSignal'),
    killTimeoutMs: block.durationMs('KillTimeout') ?? 5000,
    logs: readLogs(block.block('LogConfig')),
    services: readServices(block, owner),
    affinities: readAffinities(block, context.type),
    lifecycle: readLifecycle(block),
    isLeader: block.flag('Leader') || undefined,
    shutdownDelayMs: block.durationMs('ShutdownDelay') || undefined,
    payloadFile: readPayloadFile(block),
    envSources: readEnvSources(block),
    expansion: block.oneOf('Expansion', ['references', 'none']),
    probes: readProbes(block, owner),
  };
  judgeVault(block);
  block.finish(taskRules);
  if (!config) return undefined;
  const whole = withoutUndefined({ ...task, config });
  return adoptPorts(block, hasGpu ? withGpu(whole) : whole, ownPorts, context.ports);
}

function readTaskName(block: Block, taken: Set<string>): string {
  const name = readName(block, 'Name', 'task', taken);
  if (/[/\\]/.test(name)) block.invalid('Name', "cannot hold a slash, since it names the task's folder.");
  if (name === 'alloc') block.invalid('Name', 'cannot be "alloc", the folder that the tasks of a group share.');
  return name;
}

function readLifecycle(task: Block): Lifecycle | undefined {
  const block = task.block('Lifecycle');
  if (isDefault(task.peek('Lifecycle'), {})) return undefined;
  const hook = block.oneOf('Hook', ['prestart', 'poststart', 'poststop']) ?? block.invalid('Hook', 'is missing.');
  const isSidecar = block.flag('Sidecar') ?? false;
  const order = block.integer('Order', 0);
  if (order && hook !== 'prestart') block.invalid('Order', 'applies only to the hook "prestart".');
  block.finish();
  return hook && withoutUndefined({ hook, isSidecar, order });
}

function readEnv(block: Block): Task['env'] {
  const env = block.textMap('Env');
  const badName = Object.keys(env).find((name) => name === '' || name.includes('=') || name.includes('\0'));
  // Whatever follows an "=" is a misplaced value, and may be a secret.
  if (badName !== undefined)
    block.invalid('Env', `cannot have a variable named ${quote(badName.replace(/=.*/s, '=…'))}.`);
  return env;
}

function readResources(block: Block, config: DriverConfig | undefined): Task['resources'] {
  // With a limit of its own, or none, memory is only what is set aside, and a manifest may ask for very little.
  const isMemoryTheLimit = config?.driver !== 'docker' || !(config.memoryHardLimitMiB || config.hasNoMemoryLimit);
  const cpuMhz = readCpuMhz(block);
  const memoryMiB = block.integer('MemoryMB', isMemoryTheLimit ? 10 : 1) ?? 300;
  // Nomad's 0 is unset, and its -1 is no limit.
  const max = block.integer('MemoryMaxMB', -1) || undefined;
  if (max !== undefined && max > 0 && max < memoryMiB) block.expected('MemoryMaxMB', `at least memory (${memoryMiB})`);
  block.finish(resourcesRules);
  return withoutUndefined({ cpuMhz, memoryMiB, memoryMaxMiB: max && Math.max(0, max) });
}

const mhzPerCore = 1000;

function readCpuMhz(block: Block): number {
  const cores = block.integer('Cores', 0, 4096);
  if (!cores) return block.integer('CPU', 1) ?? 100;
  // Nomad sets cpu to 0 beside cores.
  if (block.integer('CPU', 0)) block.invalid('Cores', 'cannot go with cpu.', 'Remove one of them.');
  block.notice('Cores', `cores counts as cpu = ${cores * mhzPerCore}. No core is kept for the task alone.`);
  return cores * mhzPerCore;
}

function readLogs(block: Block): Task['logs'] {
  const isDisabled = block.flag('Disabled') === true;
  const logs = {
    isEnabled: block.flag('Enabled') !== false && !isDisabled,
    maxFiles: block.integer('MaxFiles', 1) ?? 10,
    maxFileSizeMiB: block.integer('MaxFileSizeMB', 1) ?? 10,
  };
  block.finish();
  return logs;
}
