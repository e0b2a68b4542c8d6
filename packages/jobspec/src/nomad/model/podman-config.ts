import type { DockerConfig, Mount } from '@roost/shared/driver-config';
import { nonEmpty, withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { configBlock, configText, configTextMap, configTexts } from './config-values.ts';
import { readAuth, readContainer } from './docker-config.ts';
import { isList } from './json-values.ts';
import type { PortLabels } from './names.ts';
import { podmanAuthRules, podmanRules } from './unused-fields.ts';

/** The same container, in Docker's terms. */
export function readPodman(block: Block, portLabels: PortLabels): DockerConfig {
  const container = readContainer(block, portLabels);
  if (/^(oci-archive|docker-archive|oci|dir):[./$]/.test(container.image)) {
    block.unsupported('image', "podman's images in files", "Use the docker driver's load, or push it to a registry.");
  }
  const profile = configText(block, 'apparmor_profile');
  const devices = configTexts(block, 'devices') ?? [];
  const hasGpu = devices.some(isGpu);
  if (hasGpu)
    block.notice(
      'devices',
      'an NVIDIA GPU becomes runtime = "nvidia". Set NVIDIA_VISIBLE_DEVICES, unless the image does.',
    );
  const config = withoutUndefined<DockerConfig>({
    ...container,
    runtime: hasGpu ? 'nvidia' : container.runtime,
    volumes: container.volumes?.map((volume) => withDockersOptions(block, volume)),
    auth: readAuth(configBlock(block, 'auth'), podmanAuthRules),
    entrypoint: isList(block.peek('entrypoint'))
      ? configTexts(block, 'entrypoint')
      : nonEmpty([configText(block, 'entrypoint') ?? []].flat()),
    workDir: configText(block, 'working_dir') ?? container.workDir,
    networkMode: networkModeOf(block, container.networkMode),
    mounts: nonEmpty([
      ...(container.mounts ?? []),
      ...(configTexts(block, 'tmpfs') ?? []).map((text) => tmpfsAt(block, text)),
    ]),
    devices: nonEmpty(devices.filter((device) => !isGpu(device)).map(deviceOf)),
    logging: readLogging(configBlock(block, 'logging')),
    shmSizeBytes: readSizeBytes(block, 'shm_size'),
    securityOptions: nonEmpty([
      ...(container.securityOptions ?? []),
      ...(configTexts(block, 'selinux_opts') ?? []).map((option) => `label=${option}`),
      ...(profile === undefined ? [] : [`apparmor=${profile}`]),
    ]),
  });
  block.finish(podmanRules);
  return config;
}

function networkModeOf(block: Block, mode: string | undefined): string | undefined {
  if (mode?.startsWith('task:')) return `container:${mode.slice('task:'.length)}-\${NOMAD_ALLOC_ID}`;
  if (mode === undefined || !/^(slirp4netns|pasta)(:|$)/.test(mode)) return mode;
  block.notice('network_mode', `network_mode ${quote(mode)} becomes Docker's default bridge.`);
  return undefined;
}

/** Docker refuses a whole container for an option that only podman knows. */
function withDockersOptions(block: Block, volume: string): string {
  const [source, target, options = ''] = volume.split(':');
  const isPodmans = (option: string): boolean => /^(U|r?bind|(no)?(exec|suid|dev)|idmap(=.*)?)$/.test(option);
  const all = options.split(',');
  if (all.includes('O')) block.unsupported('volumes', "podman's overlay volumes", 'Mount a copy, or use "ro".');
  if (!all.some(isPodmans)) return volume;
  block.notice('volumes', `Docker has no volume option ${quote(all.filter(isPodmans).join(','))}, so it is left out.`);
  return `${source}:${target}:${all.filter((option) => !isPodmans(option)).join(',') || 'rw'}`;
}

function tmpfsAt(block: Block, text: string): Mount {
  const [target = '', options] = text.split(':');
  if (options) block.notice('tmpfs', `the tmpfs options ${quote(options)} have no effect. Use a docker mount block.`);
  return { type: 'tmpfs', source: '', target, isReadOnly: false };
}

function isGpu(device: string): boolean {
  return device.startsWith('nvidia.com/gpu=');
}

/** "host[:container][:permissions]" */
function deviceOf(text: string): NonNullable<DockerConfig['devices']>[number] {
  const [hostPath = '', ...rest] = text.split(':');
  const isPermissions = (part: string): boolean => /^[rwm]{1,3}$/.test(part);
  const containerPath = rest.find((part) => !isPermissions(part)) ?? hostPath;
  return { hostPath, containerPath, permissions: rest.find(isPermissions) ?? 'rwm' };
}

function readLogging(block: Block): DockerConfig['logging'] {
  const driver = configText(block, 'driver') ?? 'nomad';
  const options = configTextMap(block, 'options');
  if (driver === 'nomad' && options) block.notice('options', 'options have no effect with the log driver "nomad".');
  block.finish();
  return driver === 'nomad' ? undefined : { driver, options: options ?? {} };
}

function readSizeBytes(block: Block, key: string): number | undefined {
  const text = configText(block, key);
  if (text === undefined) return undefined;
  const [, amount, unit = ''] = /^(\d{1,15})([kmg]?)b?$/i.exec(text) ?? [];
  const bytes = Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase());
  return Number.isSafeInteger(bytes) ? bytes || undefined : block.expected(key, 'a size such as "64m"');
}
