import { isIP } from 'node:net';
import type { DockerPolicy } from '@roost/agent/drivers/docker/policy';
import { asBool, asEntries, asItems, asString, type Value } from '@roost/jobspec/hcl/value';
import { type Consent, capabilityConsents, capabilityNamed, runtimeConsents } from '@roost/shared/consent';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { Config } from './config.ts';
import type { Setting } from './settings.ts';
import { asAbsolutePath, asDurationMs, asHost, asPortList } from './values.ts';

const allowCapabilities: Setting = (value, earlier) => {
  const names = asNames(value).map(capabilityNamed);
  return {
    consents: replacing('cap:', capabilityConsents(names), earlier),
    docker: { ...earlier.docker, allowedCapabilities: names },
  };
};

const allowRuntimes: Setting = (value, earlier) => ({
  consents: replacing('runtime:', runtimeConsents(asNames(value)), earlier),
  docker: { ...earlier.docker, allowedRuntimes: asNames(value) },
});

const collectImages = policy((value) => ({ collectsImages: asBool(value) }));
const delayImages = policy((value) => ({ imageDelayMs: asDurationMs(value, 0) }));

export const dockerSettings: Readonly<Record<string, Setting>> = {
  'plugin.docker.config.allow_caps': allowCapabilities,
  'plugin.docker.config.allow_runtimes': allowRuntimes,
  'plugin.docker.config.extra_labels': policy((value) => ({ extraLabels: asNames(value) })),
  'plugin.docker.config.gc.image': collectImages,
  'plugin.docker.config.gc.image_delay': delayImages,
  'client.options.docker.caps.allowlist': allowCapabilities,
  'client.options.docker.caps.whitelist': allowCapabilities,
  'client.options.docker.cleanup.image': collectImages,
  'client.options.docker.cleanup.image.delay': delayImages,
};

const podmanAdvice =
  'podman tasks run on the docker driver, which finds Podman\'s socket too. Put endpoint, volumes and gc in plugin "docker".';

export const pluginAdvice: ReadonlyMap<string, string> = new Map([
  [
    'plugin.exec',
    'exec tasks run on raw_exec, with no isolation. Allow that with plugin "raw_exec" { config { enabled = true } }.',
  ],
  ['plugin.podman', podmanAdvice],
  ['plugin.nomad-driver-podman', podmanAdvice],
]);

/** For a block whose label is the user's own, such as host_volume "media". */
export function labelledSetting(path: string): Setting | undefined {
  const [, block, name = ''] = /^client\.(host_volume|host_network)(?:\.(.*))?$/s.exec(path) ?? [];
  if (!block) return undefined;
  return (value, earlier) => {
    if (name === '') throw new RoostError('invalid', `A ${block} needs a name: ${block} "name" { … }`);
    return (block === 'host_volume' ? addVolume : addNetwork)(name, value, earlier);
  };
}

function addVolume(name: string, value: Value, { hostVolumes = [] }: Config): Config {
  const subject = `host_volume "${name}"`;
  const read = readerOf(subject, value, ['path', 'read_only']);
  const path = read('path', asAbsolutePath);
  if (!path)
    throw new RoostError('invalid', `${subject} has no path.`, { hint: 'Add one, such as path = "/srv/data".' });
  const volume = { name, path, isReadOnly: read('read_only', asBool) ?? false };
  return { hostVolumes: [...hostVolumes.filter((other) => other.name !== name), volume] };
}

function addNetwork(name: string, value: Value, { hostNetworks = [] }: Config): Config {
  const subject = `host_network "${name}"`;
  const read = readerOf(subject, value, ['cidr', 'interface', 'reserved_ports']);
  const network = {
    name,
    cidr: read('cidr', asCidr),
    interface: read('interface', asHost) || undefined,
    reservedPorts: read('reserved_ports', asPortList),
  };
  if (!network.cidr && !network.interface) {
    throw new RoostError('invalid', `${subject} has neither a cidr nor an interface.`, {
      hint: 'Add one, such as cidr = "192.168.1.0/24" or interface = "tailscale0".',
    });
  }
  return { hostNetworks: [...hostNetworks.filter((other) => other.name !== name), network] };
}

type Reader = <T>(key: string, as: (value: Value) => T) => T | undefined;

/** An unknown key is an error, since ignoring a misspelt read_only would open the volume to writes. */
function readerOf(subject: string, value: Value, keys: readonly string[]): Reader {
  const entries = new Map(asEntries(value));
  const unknown = [...entries.keys()].find((key) => !keys.includes(key));
  if (unknown !== undefined) {
    const hint = didYouMean(unknown, keys) ?? `It takes ${keys.join(', ')}.`;
    throw new RoostError('invalid', `${subject} has no setting ${JSON.stringify(unknown)}.`, { hint });
  }
  return (key, as) => {
    const item = entries.get(key);
    try {
      return item === undefined ? undefined : as(item);
    } catch (error) {
      if (!(error instanceof RoostError)) throw error;
      throw new RoostError(error.code, `The ${key} of ${subject}: ${error.message}`, { hint: error.hint });
    }
  };
}

function asCidr(value: Value): string {
  const [text, address = '', bits] = /^(.+)\/(\d+)$/.exec(asString(value)) ?? [];
  if (text && isIP(address) && Number(bits) <= (isIP(address) === 4 ? 32 : 128)) return text;
  throw new RoostError('invalid', 'Expected a range of addresses, such as "192.168.1.0/24".');
}

/** A list, or as in `client { options }`, one string with commas. */
function asNames(value: Value): string[] {
  const texts = typeof value === 'string' ? [value] : asItems(value).map(asString);
  return texts.flatMap((text) => text.split(/[\s,]+/)).filter(Boolean);
}

function replacing(prefix: string, fresh: readonly Consent[], { consents = [] }: Config): Consent[] {
  return [...consents.filter((consent) => !consent.startsWith(prefix)), ...fresh];
}

function policy(read: (value: Value) => DockerPolicy): Setting {
  return (value, earlier) => ({ docker: { ...earlier.docker, ...read(value) } });
}
