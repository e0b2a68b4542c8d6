import { capabilityNamed, defaultCapabilities, defaultRuntimes } from '@roost/shared/consent';
import type { DockerConfig } from '@roost/shared/driver-config';
import { messageOf, RoostError } from '@roost/shared/errors';
import { readSmallText } from '@roost/shared/small-file';
import type Docker from 'dockerode';
import type { DockerPolicy } from './policy.ts';

/** What a container may do and see of the host. The runner has checked that the agent consents. */
export function powersOf(config: DockerConfig, policy: DockerPolicy): Docker.HostConfig {
  const { runtime } = config;
  if (runtime && defaultRuntimes.includes(runtime) && policy.allowedRuntimes?.includes(runtime) === false) {
    throw notListed(`runtime ${runtime}`, 'allow_runtimes');
  }
  // Not returned as a literal, since the library's type lacks CgroupnsMode.
  const powers = {
    Privileged: config.privileged,
    ...capabilitiesOf(config, policy),
    Devices: config.devices?.map(({ hostPath, containerPath, permissions }) => ({
      PathOnHost: hostPath,
      PathInContainer: containerPath || hostPath,
      CgroupPermissions: permissions || 'rwm',
    })),
    Runtime: runtime,
    SecurityOpt: config.securityOptions?.map(withProfile),
    GroupAdd: config.groupAdd && [...config.groupAdd],
    ReadonlyRootfs: config.hasReadOnlyRoot,
    PidMode: config.pidMode,
    IpcMode: config.ipcMode,
    UTSMode: config.utsMode,
    UsernsMode: config.usernsMode,
    CgroupnsMode: config.cgroupnsMode,
    Sysctls: config.sysctls,
  };
  return powers;
}

function capabilitiesOf(config: DockerConfig, { allowedCapabilities: allowed }: DockerPolicy): Docker.HostConfig {
  const isWithheld = (name: string): boolean =>
    allowed !== undefined && !allowed.includes(name) && !allowed.includes('all');
  const withheld = defaultCapabilities.filter(isWithheld);
  const added = config.capAdd?.map(capabilityNamed) ?? [];
  const refused = added.find((name) => withheld.includes(name));
  if (refused) throw notListed(`capability ${refused}`, 'allow_caps');
  const dropped = config.capDrop?.map(capabilityNamed) ?? [];
  return { CapAdd: listOf(added), CapDrop: listOf(dropped.includes('all') ? ['all'] : [...withheld, ...dropped]) };
}

function listOf(names: readonly string[]): string[] | undefined {
  return names.length > 0 ? [...new Set(names)].sort() : undefined;
}

function notListed(what: string, setting: string): RoostError {
  return new RoostError('forbidden', `This agent does not allow the ${what}. Add it to ${setting} in its config.`);
}

/** A job names a seccomp profile by its file, and the engine wants the content. */
function withProfile(option: string): string {
  const file = /^seccomp[=:](\/.*)$/.exec(option)?.[1];
  if (!file) return option;
  try {
    return `seccomp=${JSON.stringify(JSON.parse(readSmallText(file)))}`;
  } catch (error) {
    const why = error instanceof SyntaxError ? 'it is not JSON' : messageOf(error);
    throw new RoostError('invalid', `Cannot read the seccomp profile "${file}": ${why}.`);
  }
}
