import { constants, type Stats } from 'node:fs';
import { lstat, open, readdir, stat } from 'node:fs/promises';
import { RoostError, systemCodeOf } from '@roost/shared/errors';
import { unlessMissing } from '../missing-file.ts';

const { O_NOFOLLOW, O_NONBLOCK } = constants;

/** Lets a group read and write all under `root`. The top is done last, and stands for the rest at the next start. */
export async function shareWithGroup(root: string, gid: number): Promise<void> {
  const top = await stat(root);
  if (top.gid === gid && (top.mode & 0o7777) === sharedMode(top)) return;
  try {
    await share(top.isDirectory() ? `${root}/.` : root, gid);
  } catch (error) {
    if (systemCodeOf(error) !== 'EPERM' && systemCodeOf(error) !== 'EACCES') throw error;
    // A folder that an agent without root has made is open to every group already.
    if (top.mode & 0o002) return;
    throw new RoostError('forbidden', `Cannot give ${root} to the group ${gid}. Run the agent as root.`, {
      cause: error,
    });
  }
}

/** Works through open folders and follows no link, so a task that swaps a folder for one gains nothing. */
async function share(name: string, gid: number): Promise<void> {
  const seen = await unlessMissing(lstat(name));
  if (!seen?.isDirectory() && !seen?.isFile()) return;
  const handle = await unlessMissing(open(name, O_NOFOLLOW | O_NONBLOCK));
  if (!handle) return;
  try {
    const stats = await handle.stat();
    const held = `/proc/self/fd/${handle.fd}`;
    if (stats.isDirectory()) for (const entry of await readdir(held)) await share(`${held}/${entry}`, gid);
    await handle.chown(-1, gid);
    await handle.chmod(sharedMode(stats));
  } finally {
    await handle.close();
  }
}

/** A folder passes its group on to new files. A program must not come to run as the new group. */
function sharedMode(stats: Stats): number {
  return stats.isDirectory() ? (stats.mode & 0o7777) | 0o2070 : (stats.mode & 0o777) | 0o060;
}
