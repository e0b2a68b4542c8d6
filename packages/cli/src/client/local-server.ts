import { mkdir, readFile, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { writeDurably } from '@roost/shared/durable-file';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A server on this host, as its data directory describes it. */
export interface LocalServer {
  readonly address: string;
  readonly caCert: string | undefined;
  readonly token: string | undefined;
}

type Role = 'dev' | 'server' | 'agent';

/** The servers that this user has started here, `roost dev` first, then one in the system's default place. */
export async function findLocalServers(env: Environment): Promise<LocalServer[]> {
  const pointed = await Promise.all([
    readIfPossible(pointerFile('dev', env)),
    readIfPossible(pointerFile('server', env)),
  ]);
  const dataDirs = [...pointed, defaultDataDir('server', env), path.join(systemFolder, 'server')];
  const servers = await Promise.all(dataDirs.map((dataDir) => (dataDir ? readLocalServer(dataDir) : undefined)));
  return servers.filter((server) => server !== undefined);
}

/** Lets this user's CLI find a data directory. A server runs just as well without, so this never fails. */
export async function leavePointer(role: 'dev' | 'server', dataDir: string, env: Environment): Promise<void> {
  try {
    await mkdir(stateFolder(env), { recursive: true, mode: 0o711 });
    await writeDurably(pointerFile(role, env), `${path.resolve(dataDir)}\n`);
    // The latest start wins, or a `roost dev` that was killed would hide the server for good.
    if (role === 'server') await rm(pointerFile('dev', env), { force: true });
  } catch {
    // A service account often has no home.
  }
}

/** Takes back the pointer of `roost dev`, unless a later one has replaced it. */
export async function removeDevPointer(dataDir: string, env: Environment): Promise<void> {
  const file = pointerFile('dev', env);
  if ((await readIfPossible(file)) === path.resolve(dataDir)) await rm(file, { force: true });
}

export function defaultDataDir(role: Role, env: Environment): string {
  return path.join(process.getuid?.() === 0 && !env.XDG_STATE_HOME ? systemFolder : stateFolder(env), role);
}

/** Where a daemon of this role may have run, the likeliest first. */
export async function knownDataDirs(role: 'server' | 'agent', env: Environment): Promise<string[]> {
  const pointed = await readIfPossible(pointerFile(role, env));
  return [defaultDataDir(role, env), ...(pointed ? [pointed] : []), path.join(systemFolder, role)];
}

const systemFolder = '/var/lib/roost';

function stateFolder(env: Environment): string {
  return path.join(env.XDG_STATE_HOME || path.join(env.HOME || os.homedir(), '.local', 'state'), 'roost');
}

function pointerFile(role: Role, env: Environment): string {
  return path.join(stateFolder(env), `${role}-data-dir`);
}

export async function readLocalServer(dataDir: string): Promise<LocalServer | undefined> {
  const read = (name: string): Promise<string | undefined> => readIfPossible(path.join(dataDir, name));
  const [address, caCert, token] = await Promise.all([read('address'), read('ca.pem'), read('admin.token')]);
  return address && URL.canParse(address) ? { address, caCert, token } : undefined;
}

function readIfPossible(file: string): Promise<string | undefined> {
  return readFile(file, 'utf8').then(
    (content) => content.trim(),
    () => undefined,
  );
}
