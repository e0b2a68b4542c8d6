import { existsSync } from 'node:fs';
import path from 'node:path';
import { lockDataDir } from '@roost/shared/data-dir-lock';
import { RoostError } from '@roost/shared/errors';
import { type Environment, knownDataDirs } from '../client/local-server.ts';
import { applyConfig } from '../config/apply-config.ts';
import type { Config, Role } from '../config/config.ts';
import { loadConfig, readConfigFiles } from '../config/load-config.ts';

/** A server or an agent that runs on this host, or is about to. */
export interface Daemon {
  readonly role: Role;
  readonly dataDir: string;
  readonly config: Config;
  readonly standing: 'new' | 'stopped' | 'running';
}

export interface Clues {
  readonly role: Role | undefined;
  readonly configPaths: readonly string[] | undefined;
  /** From flags, which win over the files. */
  readonly given: Config;
}

const marks: Readonly<Record<Role, readonly string[]>> = {
  server: ['ca-key.pem', 'store', 'membership.json', 'address'],
  agent: ['identity.json', 'state.json'],
};
const roles: readonly Role[] = ['server', 'agent'];

/** What the flags point to, or else whatever has run here. A host with neither may become either. */
export async function findDaemons({ role, configPaths, given }: Clues, env: Environment): Promise<Daemon[]> {
  const named =
    role ??
    roles.find((each) => given.dataDir && hasRun(each, given.dataDir)) ??
    (given.servers ? 'agent' : undefined) ??
    (configPaths && (await roleOfConfig(configPaths)));
  const config = { ...(named && configPaths && (await loadConfig(configPaths, named))), ...given };
  const daemons = await Promise.all((named ? [named] : roles).map((each) => daemonOf(each, config, env)));
  const used = daemons.filter(({ standing }) => standing !== 'new');
  return used.length > 0 ? used : daemons;
}

async function daemonOf(role: Role, config: Config, env: Environment): Promise<Daemon> {
  const places = config.dataDir ? [config.dataDir] : await knownDataDirs(role, env);
  const dataDir = path.resolve(places.find((place) => hasRun(role, place)) ?? places[0] ?? '');
  const standing = !hasRun(role, dataDir) ? 'new' : isLocked(dataDir) ? 'running' : 'stopped';
  return { role, dataDir, config, standing };
}

/** The role that makes more of the files. */
async function roleOfConfig(paths: readonly string[]): Promise<Role> {
  const files = await readConfigFiles(paths);
  const unused = (role: Role): number => applyConfig(files, role).notices.length;
  return unused('server') < unused('agent') ? 'server' : 'agent';
}

function hasRun(role: Role, dataDir: string): boolean {
  return marks[role].some((name) => existsSync(path.join(dataDir, name)));
}

function isLocked(dataDir: string): boolean {
  if (!existsSync(path.join(dataDir, 'lock'))) return false;
  try {
    lockDataDir(dataDir)();
    return false;
  } catch (error) {
    // A folder that is not ours, and a missing flock, are reported by their own checks.
    return error instanceof RoostError && error.code === 'conflict';
  }
}
