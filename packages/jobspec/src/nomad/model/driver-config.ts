import { ownValue } from '@roost/shared/data';
import type { DriverConfig, RawExecConfig } from '@roost/shared/driver-config';
import { didYouMean } from '@roost/shared/suggest';
import { withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { configText, configTexts, requiredConfigText } from './config-values.ts';
import { readDocker } from './docker-config.ts';
import type { PortLabels } from './names.ts';
import { readPodman } from './podman-config.ts';
import { execRules, type Rules, rawExecRules } from './unused-fields.ts';

export function readDriverConfig(task: Block, portLabels: PortLabels): DriverConfig | undefined {
  const driver = task.text('Driver');
  const config = task.block('Config');
  switch (driver) {
    case 'docker':
      return readDocker(config, portLabels);
    case 'raw_exec':
      return readRawExec(config, rawExecRules);
    case 'podman':
      task.notice('Driver', 'this podman task runs on the docker driver.');
      return readPodman(config, portLabels);
    case 'exec':
      task.notice(
        'Driver',
        "this exec task runs on raw_exec, where an agent allows that: with no chroot, and as the agent's user unless it names one.",
      );
      return withoutChroot(readRawExec(config, execRules));
    case undefined:
      return task.invalid('Driver', 'is missing.', useOurDrivers);
  }
  const instead = ownValue(substitutes, driver);
  const suggestion = instead ? undefined : didYouMean(driver, ['docker', 'raw_exec', 'podman']);
  if (suggestion) return task.invalid('Driver', `cannot be ${quote(driver)}.`, suggestion);
  return task.unsupported('Driver', `the driver ${quote(driver)}`, instead ?? useOurDrivers);
}

const useOurDrivers = 'Use "docker", or "raw_exec" for a plain process with no isolation.';

const substitutes: Readonly<Record<string, string>> = {
  java: 'Use "docker" with a Java image, or "raw_exec" with command = "java" and "-jar" in args.',
  qemu: 'Use "raw_exec" with command = "qemu-system-x86_64".',
  exec2: useOurDrivers,
  'containerd-driver': 'Use "docker", which runs the same images.',
};

function readRawExec(block: Block, rules: Rules): RawExecConfig {
  const config = withoutUndefined<RawExecConfig>({
    driver: 'raw_exec',
    command: requiredConfigText(block, 'command', 'Name the program to run.'),
    args: configTexts(block, 'args'),
    workDir: configText(block, 'work_dir'),
  });
  if (config.workDir !== undefined && !/^(\/|\$\{)/.test(config.workDir))
    block.expected('work_dir', 'an absolute path');
  block.finish(rules);
  return config;
}

const chrootFolders: Readonly<Record<string, string>> = {
  local: '${NOMAD_TASK_DIR}',
  secrets: '${NOMAD_SECRETS_DIR}',
  alloc: '${NOMAD_ALLOC_DIR}',
};

/** In exec's chroot the task's folders are /local, /secrets and /alloc. On the host they are not. */
function withoutChroot({ driver, command, args, workDir }: RawExecConfig): RawExecConfig {
  const onHost = (text: string): string =>
    text.replace(/(?<=^|[\s="'])\/(local|secrets|alloc)(?=$|[/\s"'])/g, (whole, name) => chrootFolders[name] ?? whole);
  return withoutUndefined({
    driver,
    command: onHost(command),
    args: args?.map(onHost),
    workDir: workDir && onHost(workDir),
  });
}
