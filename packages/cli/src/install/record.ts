import { RoostError } from '@roost/shared/errors';
import { refuseNewerFiles } from '@roost/shared/newer-format';
import * as v from 'valibot';
import type { Role } from '../config/config.ts';
import { type Host, readHostFile, within, writeHostFile } from './host.ts';
import { layoutOf } from './layout.ts';

export const installFormat = 1;
const absolutePath = v.pipe(v.string(), v.startsWith('/'));
const schema = v.object({
  flags: v.record(v.string(), v.pipe(v.array(v.string()), v.readonly())),
  dataDir: absolutePath,
  node: absolutePath,
  program: absolutePath,
});

/** What `roost install` last did for one role. It holds no token. */
export type InstallRecord = v.InferOutput<typeof schema>;

export async function readRecord(host: Host, role: Role): Promise<InstallRecord | undefined> {
  const { recordFile } = layoutOf(role);
  await refuseNewerFiles([[within(host, recordFile), installFormat]]);
  const text = await readHostFile(host, recordFile);
  if (text === undefined) return undefined;
  try {
    return v.parse(schema, JSON.parse(text.trim()));
  } catch (cause) {
    throw new RoostError('invalid', `${within(host, recordFile)} is damaged.`, {
      hint: `Delete it, and run "roost install ${role}" with all the flags that ${layoutOf(role).unitFile} has.`,
      cause,
    });
  }
}

export function writeRecord(host: Host, role: Role, record: InstallRecord): Promise<void> {
  const text = JSON.stringify({ format: installFormat, ...record }, undefined, 2);
  return writeHostFile(host, layoutOf(role).recordFile, `${text}\n`);
}
