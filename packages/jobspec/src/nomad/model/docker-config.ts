import type { DockerConfig } from '@roost/shared/driver-config';
import { sortedByKey } from '@roost/shared/text-order';
import { nonEmpty, nonEmptyMap, withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import {
  configBlock,
  configBlocks,
  configDurationMs,
  configFlag,
  configInteger,
  configText,
  configTextMap,
  configTexts,
  requiredConfigText,
} from './config-values.ts';
import { readContainerNetworks } from './container-networks.ts';
import { readMounts } from './mounts.ts';
import { checkPortLabel, type PortLabels } from './names.ts';
import { dockerRules, type Rules } from './unused-fields.ts';

const maxInt = 2 ** 31 - 1;

/** The settings that are one word, list, map or switch each, by their names in the model. */
const textKeys = {
  command: 'command',
  workDir: 'work_dir',
  hostname: 'hostname',
  networkMode: 'network_mode',
  volumeDriver: 'volume_driver',
  runtime: 'runtime',
  pidMode: 'pid_mode',
  ipcMode: 'ipc_mode',
  utsMode: 'uts_mode',
  usernsMode: 'userns_mode',
  cgroupnsMode: 'cgroupns',
  cpusetCpus: 'cpuset_cpus',
  ipv4Address: 'ipv4_address',
  ipv6Address: 'ipv6_address',
  macAddress: 'mac_address',
  load: 'load',
  containerName: 'container_name',
  domainName: 'domain_name',
} satisfies KeysOf<string>;

const listKeys = {
  args: 'args',
  ports: 'ports',
  volumes: 'volumes',
  capAdd: 'cap_add',
  capDrop: 'cap_drop',
  dnsServers: 'dns_servers',
  dnsSearchDomains: 'dns_search_domains',
  dnsOptions: 'dns_options',
  extraHosts: 'extra_hosts',
  securityOptions: 'security_opt',
  groupAdd: 'group_add',
  networkAliases: 'network_aliases',
} satisfies KeysOf<readonly string[]>;

const mapKeys = {
  labels: 'labels',
  sysctls: 'sysctl',
  ulimits: 'ulimit',
  storageOptions: 'storage_opt',
} satisfies KeysOf<Readonly<Record<string, string>>>;

const flagKeys = {
  authSoftFail: 'auth_soft_fail',
  forcePull: 'force_pull',
  hasNoMemoryLimit: 'no_memory_limit',
  privileged: 'privileged',
  cpuHardLimit: 'cpu_hard_limit',
  hasInit: 'init',
  isInteractive: 'interactive',
  hasTty: 'tty',
  hasReadOnlyRoot: 'readonly_rootfs',
  isPlain: 'plain',
} satisfies KeysOf<boolean>;

export const plainKeys = { values: { ...textKeys, ...listKeys, ...flagKeys }, maps: mapKeys };

type KeysOf<Value> = {
  [Name in keyof DockerConfig as NonNullable<DockerConfig[Name]> extends Value ? Name : never]?: string;
};

export function readDocker(block: Block, portLabels: PortLabels): DockerConfig {
  const config = withoutUndefined<DockerConfig>({
    ...readContainer(block, portLabels),
    auth: readAuth(configBlock(block, 'auth')),
    entrypoint: configTexts(block, 'entrypoint'),
    devices: nonEmpty(configBlocks(block, 'devices').map(readDevice)),
    logging: readLogging(configBlock(block, 'logging')),
    shmSizeBytes: configInteger(block, 'shm_size', 1, Number.MAX_SAFE_INTEGER),
  });
  block.finish(dockerRules);
  return config;
}

/** What docker and podman spell alike. */
export function readContainer(block: Block, portLabels: PortLabels): DockerConfig {
  const healthchecks = configBlock(block, 'healthchecks');
  const config: DockerConfig = {
    driver: 'docker',
    image: readImage(block),
    ...readEach(block, textKeys, configText),
    ...readEach(block, listKeys, configTexts),
    ...readEach(block, mapKeys, configTextMap),
    ...readEach(block, flagKeys, configFlag),
    imagePullTimeoutMs: configDurationMs(block, 'image_pull_timeout'),
    mounts: readMounts(block),
    portMap: readPortMap(block, portLabels),
    cpuLimitMillicores: configInteger(block, 'cpu_limit_millicores', 1, maxInt),
    cpuCfsPeriodUs: configInteger(block, 'cpu_cfs_period', 1000, 1_000_000),
    memoryHardLimitMiB: configInteger(block, 'memory_hard_limit', 6, maxInt),
    pidsLimit: configInteger(block, 'pids_limit', 1, maxInt),
    oomScoreAdjust: configInteger(block, 'oom_score_adj', -1000, 1000),
    disableHealthcheck: configFlag(healthchecks, 'disable'),
    healthcheck: readHealthcheck(healthchecks),
    networks: readContainerNetworks(block),
  };
  healthchecks.finish();
  checkContainer(block, config, portLabels);
  return config;
}

function readHealthcheck(block: Block): DockerConfig['healthcheck'] {
  const healthcheck = withoutUndefined({
    test: configTexts(block, 'test'),
    intervalMs: configDurationMs(block, 'interval'),
    timeoutMs: configDurationMs(block, 'timeout'),
    startPeriodMs: readOptionalWaitMs(block, 'start_period'),
    startIntervalMs: readOptionalWaitMs(block, 'start_interval'),
    retries: configInteger(block, 'retries', 1, maxInt),
  });
  const [kind = 'NONE', ...command] = healthcheck.test ?? [];
  if (kind !== 'NONE' && !(['CMD', 'CMD-SHELL'].includes(kind) && command.length > 0))
    block.expected('test', '["CMD", "program", "argument"] or ["CMD-SHELL", "a line for the shell"]');
  return nonEmptyMap(healthcheck);
}

/** To Docker, 0 is the same as unset. */
function readOptionalWaitMs(block: Block, key: string): number | undefined {
  return /^0(m?s)?$/.test(configText(block, key) ?? '') ? undefined : configDurationMs(block, key);
}

function readEach<Name extends string, Value>(
  block: Block,
  keys: Readonly<Record<Name, string>>,
  read: (block: Block, key: string) => Value,
): Record<Name, Value> {
  const entries = Object.entries<string>(keys).map(([name, key]) => [name, read(block, key)]);
  return Object.fromEntries(entries);
}

function checkContainer(block: Block, config: DockerConfig, portLabels: PortLabels): void {
  for (const label of config.ports ?? []) checkPortLabel(block, 'ports', label, portLabels);
  const checkEach = (key: string, values: readonly string[] | undefined, shape: RegExp, hint: string): void => {
    const misfit = values?.find((value) => !shape.test(value));
    if (misfit !== undefined) block.invalid(key, `cannot hold ${quote(misfit)}.`, hint);
  };
  const volumeShape = /^[^:]+:(\/|\$\{)[^:]*(:[^:]+)?$/;
  checkEach('volumes', config.volumes, volumeShape, 'Write "source:/target" or "source:/target:ro".');
  checkEach('extra_hosts', config.extraHosts, /^[^:=]+[:=].|\$\{/, 'Write "name:address".');
  checkEach('ulimit', Object.values(config.ulimits ?? {}), /^-?\d+(:-?\d+)?$|\$\{/, 'Write "1024" or "1024:4096".');
  if (config.containerName !== undefined && !/^[a-zA-Z0-9][\w.-]+$|\$\{/.test(config.containerName))
    block.expected('container_name', 'two or more letters, digits, dots, hyphens and underscores');
  if (config.hasNoMemoryLimit && config.memoryHardLimitMiB)
    block.invalid('no_memory_limit', 'cannot go with memory_hard_limit.', 'Remove one of them.');
}

function readImage(block: Block): string {
  const image = configText(block, 'image')?.replace(/^(https|docker):\/\//, '') ?? '';
  if (image === '') block.invalid('image', 'is missing.', 'Name one, such as image = "busybox:1.37".');
  else if (/[\s\p{Cc}]/u.test(image)) block.invalid('image', 'cannot hold spaces or control characters.');
  return image;
}

export function readAuth(block: Block, rules?: Rules): DockerConfig['auth'] {
  const auth = withoutUndefined({
    username: configText(block, 'username'),
    password: configText(block, 'password'),
    email: configText(block, 'email'),
    serverAddress: configText(block, 'server_address'),
  });
  block.finish(rules);
  return nonEmptyMap(auth);
}

function readPortMap(block: Block, portLabels: PortLabels): DockerConfig['portMap'] {
  const entries = sortedByKey(Object.entries(configTextMap(block, 'port_map') ?? {}));
  const mapped = entries.flatMap(([label, number]) => {
    const to = /^\d+$/.test(number) ? Number(number) : 0;
    if (to < 1 || to > 65_535) return block.expected('port_map', 'a map of labels to ports from 1 to 65535') ?? [];
    if (portLabels.has(label)) return [{ label, to }];
    block.notice('port_map', `port_map names ${quote(label)}, which has no effect: there is no such port.`);
    return [];
  });
  return nonEmpty(mapped);
}

function readDevice(block: Block): NonNullable<DockerConfig['devices']>[number] {
  const hostPath = requiredConfigText(block, 'host_path');
  const containerPath = configText(block, 'container_path') ?? hostPath;
  const permissions = configText(block, 'cgroup_permissions') ?? 'rwm';
  if (!/^[rwm]{1,3}$/.test(permissions)) block.expected('cgroup_permissions', 'made of the letters r, w and m');
  block.finish();
  return { hostPath, containerPath, permissions };
}

function readLogging(block: Block): DockerConfig['logging'] {
  const [type, alias] = [configText(block, 'type'), configText(block, 'driver')];
  const options = configTextMap(block, 'config');
  block.finish();
  if (type && alias && type !== alias) block.invalid('driver', 'is another name for type.', 'Remove one of them.');
  return type || alias || options ? { driver: type ?? alias ?? 'json-file', options: options ?? {} } : undefined;
}
