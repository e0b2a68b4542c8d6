import { RoostError } from '@roost/shared/errors';
import type { CommandSpec } from './command.ts';
import { flagNameOf, normalizeFlags } from './flags.ts';

export interface Call {
  readonly flags: Readonly<Record<string, unknown>>;
  readonly args: readonly string[];
}

/** Reads the words after a command's `name`, such as "roost job run", and refuses what the command does not take. */
export function parseCall(name: string, spec: CommandSpec, words: readonly string[]): Call | 'help' {
  const normalized = normalizeFlags(words, spec.flags, name, spec.endsInCommand);
  if (normalized[0] === '--help') return 'help';
  const byName = new Map(Object.entries(spec.flags).map(([key, flag]) => [flagNameOf(key), { key, flag }]));
  const flags: Record<string, unknown> = {};
  const args: string[] = [];
  const end = normalized.includes('--') ? normalized.indexOf('--') : normalized.length;
  for (const word of normalized.slice(0, end)) {
    const [, typed = '', value = ''] = /^--([^=]+)=(.*)$/s.exec(word) ?? [];
    const { key, flag } = byName.get(typed) ?? {};
    if (key && flag) flags[key] = flag.parse(value, `${typed.length === 1 ? '-' : '--'}${typed}`, flags[key]);
    else args.push(word);
  }
  args.push(...normalized.slice(end + 1));
  checkCount(name, spec, args.length);
  return { flags, args };
}

function checkCount(name: string, { args, examples }: CommandSpec, count: number): void {
  const places = args?.split(' ') ?? [];
  const isShort = count < places.filter((place) => place.startsWith('<')).length;
  if (!isShort && (count <= places.length || args?.includes('...'))) return;
  throw new RoostError('invalid', `"${name}" ${isShort ? 'needs' : 'takes only'} ${args ?? 'flags'}.`, {
    hint: `For example: ${examples[0]}`,
  });
}
