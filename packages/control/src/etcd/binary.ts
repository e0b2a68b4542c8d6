import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import isOlder from 'semver/functions/lt.js';

export interface EtcdBinary {
  /** A path, or a name on PATH. */
  readonly command: string;
  readonly version: string;
}

/** Before this, consistent reads could hang for seconds after an election. */
const oldestVersion = '3.4.23';
const installHint =
  `Install etcd ${oldestVersion} or later. On Debian 12, Ubuntu 24.04 and later: sudo apt install etcd-server. ` +
  'Or give its path with --etcd.';

/** Checks that this host can run a member: the etcd at `command`, or else the one on PATH. */
export async function findEtcd(command = 'etcd'): Promise<EtcdBinary> {
  const version = /^etcd Version: (\d+\.\d+\.\d+)/m.exec(await versionText(command, installHint))?.[1];
  if (!version) {
    throw new RoostError('invalid', `${command} is not etcd: its --version names no etcd version.`, {
      hint: installHint,
    });
  }
  if (isOlder(version, oldestVersion)) {
    const message = `${command} is version ${version}, and several servers need etcd ${oldestVersion} or later.`;
    throw new RoostError('unsupported', message, { hint: installHint });
  }
  await versionText('setpriv', 'Install it. On Debian and Ubuntu: sudo apt install util-linux.');
  return { command, version };
}

/** An ETCD_ variable that repeats a flag is fatal, and a proxy would get between the members. */
export function etcdEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(ETCD_|(https?|all)_proxy$)/i.test(name));
  // etcd 3.4 starts on a Raspberry Pi only when it is told the architecture.
  const consent = process.arch === 'x64' ? {} : { ETCD_UNSUPPORTED_ARCH: process.arch };
  return { ...Object.fromEntries(inherited), ...consent };
}

async function versionText(command: string, hint: string): Promise<string> {
  try {
    const options = { env: etcdEnvironment(), timeout: 30_000, killSignal: 'SIGKILL' } as const;
    return (await promisify(execFile)(command, ['--version'], options)).stdout;
  } catch (error) {
    const absence = command.includes('/') ? 'does not exist' : 'is not on PATH';
    const problem = systemCodeOf(error) === 'ENOENT' ? absence : `does not run (${messageOf(error).trim()})`;
    throw new RoostError('unavailable', `Several servers need ${command}, which ${problem}.`, { hint, cause: error });
  }
}
