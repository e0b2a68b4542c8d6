import { readdirSync, readlinkSync } from 'node:fs';
import { expect, vi } from 'vitest';
import type { LocalCluster } from './local-cluster.ts';
import { systemJob } from './system-job.ts';

/** A service of so many instances that spread over the nodes, and that any failure would use up. */
export function serviceJob(count: number, shape: Parameters<typeof systemJob>[0] = {}) {
  const spread = 'spread {\n attribute = "${node.unique.name}"\n }';
  const group = `count = ${count}\n${spread}\n${shape.group ?? ''}`;
  return systemJob({ name: 'web', script: 'exec sleep 600', ...shape, group }).replace('"system"', '"service"');
}

/** Each allocation as "id node status", sorted. */
export async function placements(cluster: LocalCluster) {
  const allocations = await cluster.api.get<any[]>('/allocations');
  return allocations.map(({ ID, NodeName, ClientStatus }) => `${ID} ${NodeName} ${ClientStatus}`).sort();
}

export function taskPids(cluster: LocalCluster, name?: string) {
  const isOn = ({ env }) => name === undefined || env.NOMAD_ALLOC_DIR.startsWith(`${cluster.dataDir(name)}/`);
  return cluster
    .processes()
    .filter(isOn)
    .map(({ pid }) => pid)
    .sort();
}

/** Kills these daemons and all that they run. Supervisors go first, so that nothing records an exit. */
export async function cutPower(cluster: LocalCluster, ...names: string[]) {
  await Promise.all(names.map((name) => cluster.kill(name)));
  const supervisors = readdirSync('/proc').filter(
    (pid) => /^\d+$/.test(pid) && names.some((name) => folderOf(pid).startsWith(`${cluster.dataDir(name)}/raw_exec/`)),
  );
  for (const pid of [...supervisors.map(Number), ...names.flatMap((name) => taskPids(cluster, name))]) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
  await expect.poll(() => names.flatMap((name) => taskPids(cluster, name))).toEqual([]);
}

/** What `start` spawns at once believes that it is this date, until `setDate`. */
export function atDate<Result>(cluster: LocalCluster, date: string, start: () => Result, whenSet = '') {
  const NODE_OPTIONS = `--import=${new URL('./shifted-date.mjs', import.meta.url)}`;
  const env = { ...cluster.env, NODE_OPTIONS, DATE_AT_START: date, DATE_WHEN_SET: whenSet };
  const spy = vi.spyOn(cluster, 'env', 'get').mockReturnValue(env);
  try {
    return start();
  } finally {
    spy.mockRestore();
  }
}

export async function setDate(cluster: LocalCluster, name: string) {
  const daemon = cluster.daemons.get(name);
  daemon.child.kill('SIGUSR2');
  await daemon.says('The date is set');
}

function folderOf(pid: string) {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    // It has exited, or is another user's.
    return '';
  }
}
