import path from 'node:path';
import * as v from 'valibot';
import type { ContainerNetwork, DockerConfig, DriverConfig, Mount } from './driver-config.ts';

export const plainConsents = ['raw_exec', 'privileged', 'host_paths', 'devices', 'host_updates', 'upgrades'] as const;
type PlainConsent = (typeof plainConsents)[number];

/** Powers over a host that a task or a pool gets only when the agent's own config grants them. */
export type Consent = PlainConsent | `cap:${string}` | `runtime:${string}`;
export const consentSchema = v.custom<Consent>(
  (text) => typeof text === 'string' && (isPlain(text) || /^(cap|runtime):\S+$/.test(text)),
);

/** What Docker gives every container. Nomad's list is the same but for net_raw. */
export const defaultCapabilities: readonly string[] = [
  'audit_write',
  'chown',
  'dac_override',
  'fowner',
  'fsetid',
  'kill',
  'mknod',
  'net_bind_service',
  'net_raw',
  'setfcap',
  'setgid',
  'setpcap',
  'setuid',
  'sys_chroot',
];
export const defaultRuntimes: readonly string[] = ['runc', 'nvidia'];

export function consentsNeededBy(config: DriverConfig): Consent[] {
  if (config.driver === 'raw_exec') return ['raw_exec'];
  const needed: Consent[] = [];
  if (leavesIsolation(config)) needed.push('privileged');
  if (mountSourcesOf(config).some(isHostPath) || config.mounts?.some(opensHostPath)) needed.push('host_paths');
  if (config.devices?.length) needed.push('devices');
  // A name that is still to be filled in is judged by the agent, once it is.
  const isKnown = (name: string): boolean => !name.includes('${');
  const implied = config.networks?.some(rewiresHost) ? ['net_admin'] : [];
  needed.push(...capabilityConsents([...(config.capAdd?.filter(isKnown) ?? []), ...implied]));
  needed.push(...runtimeConsents(config.runtime && isKnown(config.runtime) ? [config.runtime] : []));
  return needed;
}

/** A wider power covers those that a task could take with it anyway. */
export function isGranted(needed: Consent, granted: readonly Consent[]): boolean {
  if (granted.includes(needed)) return true;
  if (needed === 'devices') return granted.includes('privileged') || granted.includes('host_paths');
  if (needed === 'upgrades') return granted.includes('host_updates');
  if (needed.startsWith('cap:') && granted.includes('cap:all')) return true;
  return !isPlain(needed) && granted.includes('privileged');
}

export function capabilityConsents(names: readonly string[]): Consent[] {
  const extra = [...new Set(names.map(capabilityNamed))].filter((name) => !defaultCapabilities.includes(name));
  return extra.map((name) => `cap:${name}` as const);
}

export function runtimeConsents(names: readonly string[]): Consent[] {
  return names.filter((name) => !defaultRuntimes.includes(name)).map((name) => `runtime:${name}` as const);
}

/** CAP_NET_ADMIN is net_admin. */
export function capabilityNamed(written: string): string {
  return written.trim().toLowerCase().replace(/^cap_/, '');
}

/** As written, for every volume and bind mount. */
export function mountSourcesOf({ mounts = [], volumes = [] }: DockerConfig): string[] {
  const binds = mounts.filter(({ type }) => type === 'bind').map(({ source }) => source);
  return [...binds, ...volumes.map((volume) => volume.split(':', 1)[0] ?? '')];
}

export function describeMissingConsent(consent: Consent): string {
  const { what, setting } = isPlain(consent) ? wording[consent] : wordingOfNamed(consent);
  return `its agent does not allow ${what}; start it with --allow ${consent}, or put ${setting} in its config`;
}

interface Wording {
  readonly what: string;
  readonly setting: string;
}

const wording: Readonly<Record<PlainConsent, Wording>> = {
  raw_exec: { what: 'raw_exec', setting: 'plugin "raw_exec" { config { enabled = true } }' },
  privileged: { what: 'privileged containers', setting: 'plugin "docker" { config { allow_privileged = true } }' },
  host_paths: { what: 'mounting host paths', setting: 'plugin "docker" { config { volumes { enabled = true } } }' },
  devices: { what: "the host's devices", setting: 'plugin "docker" { config { allow_devices = true } }' },
  host_updates: { what: 'host updates', setting: 'client { host_updates { enabled = true } }' },
  upgrades: { what: 'upgrades of Roost', setting: 'client { upgrades { enabled = true } }' },
};

function wordingOfNamed(consent: Consent): Wording {
  const name = consent.slice(consent.indexOf(':') + 1);
  const [noun, list] = consent.startsWith('cap:') ? ['capability', 'allow_caps'] : ['runtime', 'allow_runtimes'];
  return { what: `the ${noun} ${name}`, setting: `"${name}" in the ${list} of plugin "docker"` };
}

function isPlain(text: string): text is PlainConsent {
  return plainConsents.some((consent) => consent === text);
}

function leavesIsolation(config: DockerConfig): boolean {
  const modes = [config.pidMode, config.ipcMode, config.utsMode, config.usernsMode, config.cgroupnsMode];
  return Boolean(
    config.privileged ||
      modes.some((mode) => /^(host$|container:|ns:)/.test(mode ?? '')) ||
      config.securityOptions?.some((option) => !/^no-new-privileges([:=]true)?$/.test(option)) ||
      (config.oomScoreAdjust ?? 0) < 0,
  );
}

const harmlessNetworkOption =
  /^com\.docker\.network\.(driver\.mtu|enable_ipv[46]|bridge\.(enable_icc|enable_ip_masquerade|host_binding_ipv4))$/;
const privateSubnet =
  /^(10\.[\d.]+\/([89]|[1-3]\d)|172\.(1[6-9]|2\d|3[01])\.[\d.]+\/(1[2-9]|[23]\d)|192\.168\.[\d.]+\/(1[6-9]|[23]\d)|(f[cd][\da-f]{2}|2001:0?db8):[\da-f:]*\/(3[2-9]|[4-9]\d|1\d\d))$/i;

/** Making such a network works on the host's own interfaces, or takes over its route to public addresses. */
function rewiresHost({ mustExist, driver, subnets = [] }: ContainerNetwork): boolean {
  if (mustExist) return false;
  return (
    (driver?.name || 'bridge') !== 'bridge' ||
    Object.keys(driver?.options ?? {}).some((name) => !harmlessNetworkOption.test(name)) ||
    subnets.some(({ cidr }) => !cidr.includes('${') && !privateSubnet.test(cidr))
  );
}

/** A relative source starts in the task's folder, and may go up one level, to the allocation's. */
export function isHostPath(source: string): boolean {
  return path.posix.isAbsolute(source) || path.posix.join('task', source).startsWith('..');
}

/** The local driver hands its options to mount(2), which can bind a folder, or mount a disk or an overlay. */
function opensHostPath({ driver }: Mount): boolean {
  if (!driver) return false;
  if (driver.name && driver.name !== 'local') return Object.values(driver.options).some(path.posix.isAbsolute);
  const { type = '', o = '', device = '' } = driver.options;
  if (/(^|,)\s*r?bind\s*(,|$)/.test(o)) return true;
  return (type !== '' || device !== '') && !['nfs', 'nfs4', 'cifs', 'smb3', 'tmpfs'].includes(type);
}
