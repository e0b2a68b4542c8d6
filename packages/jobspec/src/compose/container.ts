import { constants } from 'node:os';
import type { DockerConfig } from '@roost/shared/driver-config';
import { sortedByKey } from '@roost/shared/text-order';
import { nonEmpty, nonEmptyMap, withoutUndefined } from '../optional.ts';
import { quote } from '../quote.ts';
import type { Section } from './section.ts';

/** The settings of a service that concern nothing but its own container. */
export function readContainer(service: Section): DockerConfig {
  noteUnused(service);
  const list = (key: string): string[] | undefined => nonEmpty(service.texts(key).filter(Boolean));
  const isOn = (key: string): true | undefined => service.flag(key) || undefined;
  // To Docker, one empty word means no entrypoint, and no word means the image's.
  const entrypoint = service.take('entrypoint') && (nonEmpty(service.texts('entrypoint')) ?? ['']);
  return {
    driver: 'docker',
    isPlain: true,
    image: readImage(service),
    forcePull: readsAlwaysPull(service),
    entrypoint,
    args: nonEmpty(service.texts('command')),
    workDir: service.text('working_dir'),
    hostname: service.text('hostname'),
    domainName: service.text('domainname'),
    labels: nonEmptyMap(sorted(service.textMap('labels'))),
    privileged: isOn('privileged'),
    hasInit: isOn('init'),
    hasTty: isOn('tty'),
    isInteractive: isOn('stdin_open'),
    hasReadOnlyRoot: isOn('read_only'),
    capAdd: list('cap_add'),
    capDrop: list('cap_drop'),
    groupAdd: list('group_add'),
    securityOptions: readSecurityOptions(service),
    dnsServers: list('dns'),
    dnsSearchDomains: list('dns_search'),
    dnsOptions: list('dns_opt'),
    extraHosts: readExtraHosts(service),
    devices: nonEmpty(service.children('devices').map(readDevice)),
    sysctls: nonEmptyMap(service.textMap('sysctls')),
    storageOptions: nonEmptyMap(service.textMap('storage_opt')),
    ulimits: readUlimits(service.child('ulimits')),
    logging: readLogging(service.child('logging')),
    runtime: service.text('runtime'),
    pidMode: service.text('pid'),
    ipcMode: service.text('ipc'),
    utsMode: service.text('uts'),
    usernsMode: service.text('userns_mode'),
    cgroupnsMode: service.oneOf('cgroup', ['host', 'private']),
    cpusetCpus: service.text('cpuset'),
    shmSizeBytes: service.bytes('shm_size') || undefined,
    oomScoreAdjust: service.integer('oom_score_adj', -1000, 1000),
    ...readHealthcheck(service.child('healthcheck')),
  };
}

/** In order of name, so that moving a line replaces nothing. A variable with no value is left unset. */
export function readEnvironment(service: Section): Record<string, string> {
  const section = service.child('environment');
  const names = section.keys().filter((name) => section.take(name));
  for (const name of names.filter((each) => !/^[^=\0]+$/.test(each))) {
    const message = `${section.path} has a name that is empty or holds "=".`;
    section.reading.problem(section.rangeOf(name), message, 'Write NAME: value, or - NAME=value.');
  }
  return sorted(Object.fromEntries(names.map((name) => [name, section.text(name) ?? ''])));
}

function sorted(map: Record<string, string>): Record<string, string> {
  return Object.fromEntries(sortedByKey(Object.entries(map)));
}

export function readStopSignal(service: Section): string | undefined {
  const written = service.text('stop_signal')?.toUpperCase().replace(/^SIG/, '');
  if (written === undefined) return undefined;
  const known = Object.entries(constants.signals).find(
    ([name, number]) => name === `SIG${written}` || `${number}` === written,
  );
  if (known) return known[0];
  if (!/^RTM(IN|AX)/.test(written)) return service.invalid('stop_signal', 'must be a signal, such as SIGINT.');
  return service.notice('stop_signal', "has no effect: Roost sends no real-time signals, so the image's own is used.");
}

function readImage(service: Section): string {
  const image = service.text('image') ?? '';
  const hint = 'Build it, push it to a registry, and name it under "image:".';
  if (image) service.ignore(['build'], `Roost builds no images, so the node must have or pull ${quote(image)}`);
  else if (service.take('build')) service.unsupported('build', 'Roost builds no images, and none is named', hint);
  else if (!service.take('provider')) service.invalid('', 'has no image.', 'Name one, such as image: nginx:1.27.');
  if (/[^\w.:/@+-]|[:/@]$|^[:/@]|\/\//.test(image)) {
    service.invalid('image', `is ${quote(image)}, which cannot name an image.`, 'Check that its variables are set.');
  }
  return image;
}

function readsAlwaysPull(service: Section): true | undefined {
  const policy = service.parsed('pull_policy', 'a policy such as always or missing', (text) =>
    /^(always|missing|if_not_present|never|build|refresh|daily|weekly|every_\w+)$/.test(text) ? text : undefined,
  );
  if (policy === 'always') return true;
  if (policy !== 'missing' && policy !== 'if_not_present') {
    service.ignore(['pull_policy'], 'a node pulls an image that it lacks, and looks for a newer :latest');
  }
  return undefined;
}

function readHealthcheck(section: Section): Pick<DockerConfig, 'healthcheck' | 'disableHealthcheck'> {
  const test = nonEmpty(section.texts('test'));
  if (test && !(test[0] === 'NONE' || (/^CMD(-SHELL)?$/.test(test[0] ?? '') && test.length > 1))) {
    section.invalid('test', 'must be CMD or CMD-SHELL and a command, or NONE.', 'Or write the command as one text.');
  }
  const healthcheck = withoutUndefined({
    test,
    intervalMs: section.durationMs('interval') || undefined,
    timeoutMs: section.durationMs('timeout') || undefined,
    startPeriodMs: section.durationMs('start_period') || undefined,
    startIntervalMs: section.durationMs('start_interval') || undefined,
    retries: section.integer('retries', 0) || undefined,
  });
  if (section.flag('disable') || test?.[0] === 'NONE') return { disableHealthcheck: true };
  return Object.keys(healthcheck).length > 0 ? { healthcheck } : {};
}

function readDevice(entry: Section): NonNullable<DockerConfig['devices']>[number] {
  const hostPath = entry.requiredText('source');
  if (hostPath && !hostPath.startsWith('/')) {
    entry.unsupported('', 'Roost takes devices by their path', 'Name it under /dev, or for NVIDIA write gpus: all.');
  }
  const permissions = entry.parsed('permissions', 'made of r, w and m', (text) => /^[rwm]{1,3}$/.exec(text)?.[0]);
  return { hostPath, containerPath: entry.text('target') ?? hostPath, permissions: permissions ?? 'rwm' };
}

function readExtraHosts(service: Section): string[] | undefined {
  const hosts = service.texts('extra_hosts');
  if (hosts.some((host) => !/^[^=]+=./.test(host)))
    service.invalid('extra_hosts', 'must hold items like name:address.');
  return nonEmpty(hosts.map((host) => host.replace('=', ':')));
}

function readSecurityOptions(service: Section): string[] | undefined {
  const options = service.texts('security_opt');
  if (options.some((option) => /^seccomp[:=](?!unconfined$|builtin$|\{)/.test(option))) {
    service.unsupported('security_opt', 'Roost reads no seccomp file', 'Give the JSON itself: seccomp={…}.');
  }
  return nonEmpty(options);
}

function readUlimits(section: Section): DockerConfig['ulimits'] {
  const amount = (from: Section, key: string): number | undefined =>
    from.take(key) ? from.integer(key, -1, Number.MAX_SAFE_INTEGER) : from.invalid(key, 'is missing.');
  const entries = section.keys().map((name) => {
    if (section.take(name)?.kind !== 'map') return [name, `${amount(section, name)}`];
    return [name, `${amount(section.child(name), 'soft')}:${amount(section.child(name), 'hard')}`];
  });
  return nonEmptyMap(Object.fromEntries(entries));
}

function readLogging(section: Section): DockerConfig['logging'] {
  const [driver, options] = [section.text('driver'), section.textMap('options')];
  return driver || nonEmptyMap(options) ? { driver: driver ?? 'json-file', options } : undefined;
}

const harmless: readonly (readonly [why: string, ...keys: string[]])[] = [
  ['it is for working at a terminal', 'attach', 'develop'],
  ['it is for Windows', 'cpu_count', 'cpu_percent', 'credential_spec', 'isolation'],
  ['a node runs the image for its own platform', 'platform'],
  ['a share of the CPU follows deploy.resources.reservations.cpus', 'cpu_shares'],
  [
    'Roost does not pass it to Docker',
    'annotations',
    'blkio_config',
    'cgroup_parent',
    'cpu_rt_period',
    'cpu_rt_runtime',
  ],
  ['Roost does not pass it to Docker', 'mem_swappiness', 'memswap_limit', 'oom_kill_disable', 'pull_refresh_after'],
  ['list the devices under "devices:"', 'device_cgroup_rules'],
  ['containers on one network reach each other by name, but get no alias from it', 'external_links'],
];

const refused: readonly (readonly [key: string, why: string, hint: string])[] = [
  ['post_start', 'Roost has no hooks', 'Do the work in the entrypoint, or in a service that depends on this one.'],
  ['pre_stop', 'Roost has no hooks', 'Let the program do the work when it gets its stop signal.'],
  ['provider', 'Roost has no Compose plugins', 'Run it as a container.'],
  ['models', 'Roost has no model runner', 'Run the model in a service of its own.'],
  ['volume_driver', 'it is no longer part of Compose', 'Give the volume a driver, at the top of the file.'],
];

function noteUnused(service: Section): void {
  for (const [why, ...keys] of harmless) service.ignore(keys, why);
  for (const [key, why, hint] of refused) if (service.take(key)) service.unsupported(key, why, hint);
  if (service.flag('use_api_socket')) {
    service.unsupported('use_api_socket', 'Roost hands out no credentials', 'Mount /var/run/docker.sock.');
  }
}
