import { isUtf8 } from 'node:buffer';
import { formatDuration } from '@roost/shared/duration';
import type { HostContent, HostFile } from '@roost/shared/host-update';
import { structuredPatch } from 'diff';

/** A text that is compared by lines, or a fact that is only said to have changed. */
interface Part {
  readonly text: string;
  readonly hidden?: string;
}

/** Past this many changed lines, comparing would hold up the server. */
const maxEditLength = 2000;

/** A unified diff of files, units and commands. */
export function diffContents(from: HostContent, to: HostContent): string {
  const [before, after] = [partsOf(from), partsOf(to)];
  const sections = [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((name) => {
    const [old, next] = [before.get(name), after.get(name)];
    if (old?.text === next?.text) return [];
    const header = [`--- ${old ? name : '/dev/null'}`, `+++ ${next ? name : '/dev/null'}`];
    const hidden = next?.hidden ?? old?.hidden;
    return [...header, ...(hidden ? [`(not shown: ${hidden})`] : hunksOf(old?.text ?? '', next?.text ?? ''))];
  });
  return sections.map((line) => `${line}\n`).join('');
}

function hunksOf(old: string, next: string): string[] {
  const patch = structuredPatch('', '', old, next, '', '', { context: 3, maxEditLength });
  if (!patch) return ['(not shown: too many lines differ)'];
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  return patch.hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
}

function partsOf({ files, units, updates, verifications, reboot, serial }: HostContent): Map<string, Part> {
  const parts = new Map<string, Part>();
  const add = (name: string, text: string): unknown =>
    parts.set(name, { text: text.endsWith('\n') ? text : `${text}\n` });
  for (const file of files) {
    parts.set(file.path, contentOf(file));
    const { mode, user, group } = file;
    const owner = `${user ? `, user ${user}` : ''}${group ? `, group ${group}` : ''}`;
    if (mode !== 0o644 || owner) add(`${file.path} (permissions)`, `mode ${mode.toString(8).padStart(4, '0')}${owner}`);
  }
  for (const { name, content, dropIns, isEnabled, isMasked, restarts } of units) {
    if (content !== undefined) add(`unit ${name}`, content);
    for (const dropIn of dropIns) add(`unit ${name}.d/${dropIn.name}`, dropIn.content);
    const settings = Object.entries({ enabled: isEnabled, masked: isMasked, restart: restarts });
    add(
      `unit ${name} (settings)`,
      settings.flatMap(([key, value]) => (value === undefined ? [] : [`${key} = ${value}`])).join('\n'),
    );
  }
  for (const [kind, commands] of Object.entries({ update: updates, verify: verifications })) {
    for (const { source, script, timeoutMs } of commands)
      add(`${kind} command of ${source}`, `# within ${formatDuration(timeoutMs)}\n${script}`);
  }
  if (reboot !== 'never') add('reboot', reboot);
  if (serial > 0) add('serial', String(serial));
  return parts;
}

function contentOf({ contentBase64, mode }: HostFile): Part {
  const bytes = Buffer.from(contentBase64, 'base64');
  const isText = isUtf8(bytes) && !bytes.includes(0);
  const text = isText ? bytes.toString() : contentBase64;
  if ((mode & 0o004) === 0) return { text, hidden: 'others may not read it' };
  return isText ? { text } : { text, hidden: 'it is not text' };
}
