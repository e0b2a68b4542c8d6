import { createHash } from 'node:crypto';
import { isVolumeName } from '@roost/shared/volume';
import type { Section } from './section.ts';

/** What Docker calls a network, volume, secret or config, and whether somebody else makes it. */
export function readDockerName(declared: Section, key: string, project: string): { name: string; mustExist?: true } {
  const hasOldForm = declared.take('external')?.kind === 'map';
  const isExternal = hasOldForm || declared.flag('external');
  const ownName = declared.text('name');
  const given = (hasOldForm ? declared.child('external').text('name') : undefined) ?? ownName;
  const name = given ?? (isExternal ? key : `${project}_${key}`);
  if (!isVolumeName(name)) declared.invalid('name', 'must be made of letters, digits and "_.-".');
  return isExternal ? { name, mustExist: true } : { name };
}

/** A name for a file or volume that differs for every text. */
export function safeName(text: string): string {
  if (/^\w[\w.-]{0,63}$/.test(text)) return text;
  const readable = text
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[.-]+/, '')
    .slice(-48);
  return `${readable || 'project'}-${createHash('sha256').update(text).digest('hex').slice(0, 8)}`;
}
