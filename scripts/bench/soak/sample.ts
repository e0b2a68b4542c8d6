import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import type { Site } from '../../site/site.ts';
import { childrenOf, counterOf, cpuSecondsOf } from '../proc.ts';
import type { Gauge } from './verdict.ts';

const listed = ['jobs', 'allocations', 'deployments', 'evaluations', 'nodes', 'vars', 'acl/tokens'];

/** One reading of everything that must stay flat. Each slack is what that figure wanders by when nothing leaks. */
export async function sample(site: Site, agents: readonly string[]): Promise<Gauge[]> {
  const gauges: Gauge[] = [];
  for (const name of ['server', ...agents]) {
    const pid = pidOf(site, name);
    gauges.push(
      { name: `${name}: RssAnon MiB`, value: counterOf(pid, 'status', 'RssAnon') / 1024, slack: 2 },
      { name: `${name}: descriptors`, value: readdirSync(`/proc/${pid}/fd`).length, slack: 5 },
      { name: `${name}: child processes`, value: childrenOf(pid).length, slack: 4 },
    );
    if (name === 'server') continue;
    const { files, bytes } = sizeOf(site.dataDir(name));
    gauges.push(
      { name: `${name}: files`, value: files, slack: 60 },
      { name: `${name}: data KiB`, value: bytes / 1024, slack: 64 },
    );
  }
  const store = path.join(site.dataDir('server'), 'store');
  const snapshotBytes = statSync(path.join(store, 'snapshot.json'), { throwIfNoEntry: false })?.size ?? 0;
  gauges.push(
    { name: 'task processes', value: site.taskPids().length, slack: 5 },
    // The journal fills and empties, so a window may catch more of its peaks than another.
    { name: 'store KiB', value: sizeOf(store).bytes / 1024, slack: 384 },
    { name: 'snapshot KiB', value: snapshotBytes / 1024, slack: 32 },
  );
  for (const name of listed) {
    const records = await site.api.get<unknown[]>(`/${name}`);
    gauges.push({ name: `records: ${name}`, value: records.length, slack: 5 });
  }
  return gauges;
}

/** Of these processes and the children that they have waited for. */
export function cpuSeconds(site: Site, names: readonly string[]): number {
  return names.reduce((sum, name) => sum + cpuSecondsOf(pidOf(site, name), { includesEndedChildren: true }), 0);
}

function pidOf(site: Site, name: string): number {
  const daemon = site.daemons.get(name);
  if (!daemon?.child.pid || daemon.child.exitCode !== null || daemon.child.signalCode !== null)
    throw new Error(`${name} has ended:\n${daemon?.output}`);
  return daemon.child.pid;
}

/** Folders count as files, so that empty ones are noticed. */
function sizeOf(place: string): { files: number; bytes: number } {
  try {
    const stats = statSync(place);
    if (!stats.isDirectory()) return { files: 1, bytes: stats.size };
    const parts = readdirSync(place).map((name) => sizeOf(path.join(place, name)));
    return parts.reduce((a, b) => ({ files: a.files + b.files, bytes: a.bytes + b.bytes }), { files: 1, bytes: 0 });
  } catch {
    // It was deleted while we looked.
    return { files: 0, bytes: 0 };
  }
}
