import type { DriverConfig } from '@roost/shared/driver-config';
import type { JobType, Lifecycle, Task } from '@roost/shared/job';
import { didYouMean } from '@roost/shared/suggest';
import type { Block } from './block.ts';
import { readConstraints } from './constraints.ts';
import { readDriverConfig } from './driver-config.ts';
import { readEnvSources } from './env-sources.ts';
import { isDefault, withoutUndefined } from './json-values.ts';
import { readPayloadFile } from './launching.ts';
import { readName } from './names.ts';
import { mergeRestart, type RestartLayer, readRestart } from './policies.ts';
import { readAffinities } from './preferences.ts';
import { type Owner, readProbes, readServices } from './services.ts';
import { resourcesRules, taskRules } from './unused-fields.ts';
import { quote } from './wording.ts';

interface GroupContext {
  readonly owner: Owner;
  readonly type: JobType;
  readonly groupRestart: RestartLayer;
  readonly taskNames: Set<string>;
}

/** Gives nothing when the task has no usable driver, which has then been reported. */
export function readTask(block: Block, context: GroupContext): Task | undefined {
  const name = readTaskName(block, context.taskNames);
  const resources = block.block('Resources');
  // A task's own network block is refused. Saying that its labels are missing as well would mislead.
  const portLabels = isDefault(resources.peek('Networks')) ? context.owner.portLabels : undefined;
  const config = readDriverConfig(block, portLabels);
  const owner = { ...context.owner, taskName: name, portLabels };
  const task = {
    name,
    user: block.text('User'),
    env: readEnv(block),
    meta: block.textMap('Meta'),
    constraints: readConstraints(block, 'task'),
    resources: readResources(resources, config),
    restart: mergeRestart(context.type, context.groupRestart, readRestart(block)),
    killSignal: readKillSignal(block),
    killTimeoutMs: block.durationMs('KillTimeout') ?? 5000,
    logs: readLogs(block.block('LogConfig')),
    services: readServices(block, owner),
    affinities: readAffinities(block, context.type),
    lifecycle: readLifecycle(block),
    isLeader: block.flag('Leader') || undefined,
    shutdownDelayMs: block.durationMs('ShutdownDelay') || undefined,
    payloadFile: readPayloadFile(block),
    envSources: readEnvSources(block),
    expansion: block.oneOf('Expansion', ['references']),
    probes: readProbes(block, owner),
  };
  block.finish(taskRules);
  return config && withoutUndefined({ ...task, config });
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
  // Nomad sets cpu to 0 beside cores, which is refused by itself.
  const minCpuMhz = block.peek('Cores') ? 0 : 1;
  // With a limit of its own, or none, memory is only what is set aside, and a manifest may ask for very little.
  const isMemoryTheLimit = config?.driver !== 'docker' || !(config.memoryHardLimitMiB || config.hasNoMemoryLimit);
  const resources = {
    cpuMhz: block.integer('CPU', minCpuMhz) ?? 100,
    memoryMiB: block.integer('MemoryMB', isMemoryTheLimit ? 10 : 1) ?? 300,
  };
  block.finish(resourcesRules);
  return resources;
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

/** Linux's, whatever system reads the file. */
const signalNames = `ABRT ALRM BUS CHLD CONT FPE HUP ILL INT IO IOT KILL PIPE PROF PWR QUIT SEGV STOP SYS TERM TRAP TSTP
  TTIN TTOU URG USR1 USR2 VTALRM WINCH XCPU XFSZ`;

function readKillSignal(block: Block): string | undefined {
  const signal = block.text('KillSignal')?.toUpperCase();
  if (signal === undefined) return undefined;
  const signals = signalNames.split(/\s+/).map((name) => `SIG${name}`);
  if (signals.includes(signal)) return signal;
  const hint =
    didYouMean(signal.startsWith('SIG') ? signal : `SIG${signal}`, signals) ?? 'Use a name such as "SIGTERM".';
  return block.invalid('KillSignal', `${quote(signal)} is not a signal.`, hint);
}
