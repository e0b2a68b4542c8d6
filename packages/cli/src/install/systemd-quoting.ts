import { RoostError } from '@roost/shared/errors';

/** Only in a command does systemd read `$` as the start of a variable. */
export function commandLine(words: readonly string[]): string {
  return words.map((word) => quoted(word).replaceAll('$', () => '$$')).join(' ');
}

export function quoted(word: string): string {
  refuseUnprintable(word);
  return /^[\w@+=:,./-]+$/.test(word) ? word : `"${word.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

/** One line of an EnvironmentFile. */
export function assignmentOf(name: string, value: string): string {
  refuseUnprintable(value);
  return `${name}="${value.replace(/["\\$`]/g, '\\$&')}"`;
}

function refuseUnprintable(word: string): void {
  if (!/[\p{Cc}\p{Noncharacter_Code_Point}]/u.test(word)) return;
  throw new RoostError('invalid', `${JSON.stringify(word)} cannot go into a unit: it has a control character.`, {
    hint: 'Take out the line break or tab, or put the setting into a --config file.',
  });
}
