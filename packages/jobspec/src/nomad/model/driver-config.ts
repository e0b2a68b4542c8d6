import type { DockerConfig, DriverConfig, RawExecConfig } from '@roost/shared/driver-config';
import { didYouMean } from '@roost/shared/suggest';
import type { Block } from './block.ts';
import {
  configBlock,
  configDurationMs,
  configFlag,
  configInteger,
  configText,
  configTextMap,
  configTexts,
} from './config-values.ts';
import { withoutUndefined } from './json-values.ts';
import { readMounts } from './mounts.ts';
import { checkPortLabel, type PortLabels } from './names.ts';
import { dockerRules, rawExecRules } from './unused-fields.ts';
import { quote } from './wording.ts';

export function readDriverConfig(task: Block, portLabels: PortLabels): DriverConfig | undefined {
  const driver = task.text('Driver');
  const config = task.block('Config');
  if (driver === 'docker') return readDocker(config, portLabels);
  if (driver === 'raw_exec') return readRawExec(config);
  const instead = 'Use "docker", or "raw_exec" for a plain process with no isolation.';
  if (driver === undefined) return task.invalid('Driver', 'is missing.', instead);
  const suggestion = didYouMean(driver, ['docker', 'raw_exec']);
  if (suggestion) return task.invalid('Driver', `cannot be ${quote(driver)}.`, suggestion);
  return task.unsupported('Driver', `the driver ${quote(driver)}`, instead);
}

function readDocker(block: Block, portLabels: PortLabels): DockerConfig {
  const healthchecks = configBlock(block, 'healthchecks');
  const config = withoutUndefined<DockerConfig>({
    driver: 'docker',
    image: readImage(block),
    auth: readAuth(configBlock(block, 'auth')),
    authSoftFail: configFlag(block, 'auth_soft_fail'),
    forcePull: configFlag(block, 'force_pull'),
    imagePullTimeoutMs: configDurationMs(block, 'image_pull_timeout'),
    command: configText(block, 'command'),
    args: configTexts(block, 'args'),
    entrypoint: configTexts(block, 'entrypoint'),
    workDir: configText(block, 'work_dir'),
    hostname: configText(block, 'hostname'),
    ports: configTexts(block, 'ports'),
    networkMode: configText(block, 'network_mode'),
    volumes: configTexts(block, 'volumes'),
    volumeDriver: configText(block, 'volume_driver'),
    mounts: readMounts(block),
    cpuLimitMillicores: configInteger(block, 'cpu_limit_millicores', 1, 2 ** 31 - 1),
    hasNoMemoryLimit: configFlag(block, 'no_memory_limit'),
    labels: configTextMap(block, 'labels'),
    privileged: configFlag(block, 'privileged'),
    cpuHardLimit: configFlag(block, 'cpu_hard_limit'),
    cpuCfsPeriodUs: configInteger(block, 'cpu_cfs_period', 1000, 1_000_000),
    memoryHardLimitMiB: configInteger(block, 'memory_hard_limit', 6, 2 ** 31 - 1),
    disableHealthcheck: configFlag(healthchecks, 'disable'),
  });
  for (const label of config.ports ?? []) checkPortLabel(block, 'ports', label, portLabels);
  const badVolume = config.volumes?.find((volume) => !/^[^:]+:(\/|\$\{)[^:]*(:[^:]+)?$/.test(volume));
  if (badVolume !== undefined) {
    block.invalid('volumes', `cannot hold ${quote(badVolume)}.`, 'Write "source:/target" or "source:/target:ro".');
  }
  if (config.hasNoMemoryLimit && config.memoryHardLimitMiB)
    block.invalid('no_memory_limit', 'cannot go with memory_hard_limit.', 'Remove one of them.');
  healthchecks.finish();
  block.finish(dockerRules);
  return config;
}

function readImage(block: Block): string {
  const image = configText(block, 'image') ?? '';
  if (image === '') block.invalid('image', 'is missing.', 'Name one, such as image = "busybox:1.37".');
  else if (/[\s\p{Cc}]/u.test(image)) block.invalid('image', 'cannot hold spaces or control characters.');
  return image;
}

function readAuth(block: Block): DockerConfig['auth'] {
  const auth = withoutUndefined({
    username: configText(block, 'username'),
    password: configText(block, 'password'),
    email: configText(block, 'email'),
    serverAddress: configText(block, 'server_address'),
  });
  block.finish();
  return Object.keys(auth).length > 0 ? auth : undefined;
}

function readRawExec(block: Block): RawExecConfig {
  const config = withoutUndefined<RawExecConfig>({
    driver: 'raw_exec',
    command: configText(block, 'command') ?? block.invalid('command', 'is missing.', 'Name the program to run.') ?? '',
    args: configTexts(block, 'args'),
    workDir: configText(block, 'work_dir'),
  });
  if (config.workDir !== undefined && !/^(\/|\$\{)/.test(config.workDir))
    block.expected('work_dir', 'an absolute path');
  block.finish(rawExecRules);
  return config;
}
