import { execFile } from 'node:child_process';
import { access, constants, stat } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import type { RawExecConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import type { Launch } from '../driver.ts';
import { unlessMissing } from '../missing-file.ts';

/** A task's process, with every name looked up on this host. */
export interface Command {
  readonly argv: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly workDir: string;
}

/** Where the supervisor finds its tools. */
const systemPath = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** The agent's own settings and credentials. */
const privateVariable =
  /^(ROOST_|NOMAD_|(CONSUL|CONSUL_HTTP|VAULT)_TOKEN$|AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$|GOOGLE_APPLICATION_CREDENTIALS$)/;

export async function resolveCommand(launch: Launch<RawExecConfig>): Promise<Command> {
  const [mount] = launch.hostMounts ?? [];
  if (mount) {
    const message = `A plain process cannot have a volume mounted at ${mount.target}. Remove the volume_mount and use ${mount.source} itself.`;
    throw new RoostError('unsupported', message);
  }
  const account = launch.user ? await lookUpAccount(launch.user) : undefined;
  const env: Record<string, string> = { PATH: systemPath, ...inheritedVariables(), ...account?.env, ...launch.env };
  const program = await findProgram(launch, env.PATH ?? systemPath);
  const workDir = path.resolve(launch.folders.task, launch.config.workDir ?? '.');
  if (!(await unlessMissing(stat(workDir)))?.isDirectory()) {
    throw new RoostError('not-found', `The work_dir "${workDir}" is not a folder on this host.`);
  }
  const argv = [await findTool('setsid'), ...(account?.switchTo ?? []), program, ...(launch.config.args ?? [])];
  if ([...argv, ...Object.entries(env).flat()].some((text) => text.includes('\0'))) {
    throw new RoostError('invalid', 'An argument or an environment variable holds a NUL, which no process can take.');
  }
  return { argv, env, workDir };
}

export function toolPath(): string {
  return [systemPath, ...(process.env.PATH ?? '').split(':').filter(path.isAbsolute)].join(':');
}

export async function findTool(name: string): Promise<string> {
  const found = await firstExecutable(candidatesIn(toolPath().split(':'), name));
  if (found) return found;
  throw new RoostError('unavailable', `raw_exec needs "${name}", which is not on this host. Install util-linux.`);
}

function inheritedVariables(): Record<string, string> {
  const entries = Object.entries(process.env).filter(([name]) => !privateVariable.test(name));
  return Object.fromEntries(entries.map(([name, value]) => [name, value ?? '']));
}

async function findProgram({ config, folders }: Launch<RawExecConfig>, searchPath: string): Promise<string> {
  const isBareName = !config.command.includes('/');
  const onPath = isBareName ? searchPath.split(':').map((folder) => path.resolve(folders.task, folder)) : [];
  const candidates = candidatesIn([folders.local, folders.task, ...onPath], config.command);
  const found = await firstExecutable(candidates);
  if (found) return found;
  for (const file of candidates) {
    if (await isFile(file))
      throw new RoostError('invalid', `The command "${file}" is not executable. Run chmod +x on it.`);
  }
  const places = isBareName ? `in the task's folder or on its PATH (${searchPath})` : 'on this host';
  const advice = /\s/.test(config.command) ? ' Arguments belong in "args".' : '';
  throw new RoostError('not-found', `The command "${config.command}" was not found ${places}.${advice}`);
}

function candidatesIn(folders: readonly string[], name: string): string[] {
  return folders.map((folder) => path.resolve(folder, name));
}

async function firstExecutable(files: readonly string[]): Promise<string | undefined> {
  for (const file of files) if (await isFile(file, constants.X_OK)) return file;
  return undefined;
}

async function isFile(file: string, mode = constants.F_OK): Promise<boolean> {
  try {
    await access(file, mode);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}

interface Account {
  readonly env: Readonly<Record<string, string>>;
  /** The words before a command that run it as this account. */
  readonly switchTo: readonly string[];
}

async function lookUpAccount(user: string): Promise<Account> {
  const options = { env: { PATH: toolPath() }, timeout: 30_000 };
  const { stdout } = await promisify(execFile)('getent', ['passwd', '--', user], options).catch((cause: unknown) => {
    throw new RoostError('not-found', `The user "${user}" was not found on this host.`, { cause });
  });
  const [name = user, , uid, gid, , home = '/'] = stdout.split(':');
  const env = { USER: name, LOGNAME: name, HOME: home };
  if (Number(uid) === process.getuid?.()) return { env, switchTo: [] };
  if (process.getuid?.() !== 0) {
    throw new RoostError('forbidden', `Cannot run the task as "${user}": only an agent that runs as root can.`);
  }
  return { env, switchTo: [await findTool('setpriv'), `--reuid=${uid}`, `--regid=${gid}`, '--init-groups', '--'] };
}
