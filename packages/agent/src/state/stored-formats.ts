import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { refuseNewerFiles } from '@roost/shared/newer-format';

/** The newest format of each file in an agent's data directory that this Roost reads. A star stands for any text. */
export const agentFormats: Readonly<Record<string, number>> = {
  'identity.json': 1,
  'state.json': 1,
  'lookups.json': 1,
  'images.json': 1,
  'routes.json': 1,
  'dns.json': 1,
  'programs.json': 1,
  'host/journal.json': 1,
  'raw_exec/*/run': 1,
  'raw_exec/*/task.json': 1,
  'alloc/*/.templates-*.json': 1,
};

export async function refuseNewerData(dataDir: string): Promise<void> {
  for (const [pattern, known] of Object.entries(agentFormats)) {
    await refuseNewerFiles((await filesMatching(dataDir, pattern)).map((file) => [file, known]));
  }
}

export async function filesMatching(folder: string, pattern: string): Promise<string[]> {
  const [first = '', ...rest] = pattern.split('/');
  const [start = '', end] = first.split('*');
  const names = await readdir(folder).catch(() => []);
  const found = names
    .filter((name) => (end === undefined ? name === start : name.startsWith(start) && name.endsWith(end)))
    .map((name) => path.join(folder, name));
  if (rest.length === 0) return found;
  return (await Promise.all(found.map((inner) => filesMatching(inner, rest.join('/'))))).flat();
}
