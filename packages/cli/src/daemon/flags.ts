import type { Consent } from '@roost/shared/consent';
import type { Config, Role } from '../config/config.ts';
import { choice, pair, repeated, text } from '../flags.ts';
import { discoveryFlags } from './discovery-flags.ts';
import { hostVolumeFlag } from './host-flags.ts';

export const jobConsents = ['raw_exec', 'privileged', 'host_paths'] as const satisfies Consent[];

export const daemonFlags = {
  dataDir: text('folder', 'where it keeps its state'),
  name: text('name', "its name; the host's by default"),
  logLevel: choice('level', ['debug', 'info', 'warn', 'error', 'silent'], 'how much to log, on stderr'),
};

export const nodeFlags = {
  datacenter: text('name', "the node's datacenter; dc1 by default"),
  nodePool: text('name', "the node's pool"),
  nodeClass: text('name', "the node's class"),
  meta: repeated(pair('a label that constraints read as ${meta.name}')),
  hostVolume: hostVolumeFlag,
  routing: choice('on|off', ['on', 'off'], "whether to route Services in this host's firewall; on by default"),
  ...discoveryFlags,
};

export const configFlag = repeated(text('path', "a file in Nomad's agent HCL, or a folder of them; flags win"));

/** Without config files, the HCL parser is never loaded. */
export async function configFrom(paths: readonly string[] | undefined, role: Role): Promise<Config> {
  return paths ? (await import('../config/load-config.ts')).loadConfig(paths, role) : {};
}
