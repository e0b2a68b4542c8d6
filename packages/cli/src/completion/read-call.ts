import { commands, shortcuts } from '../catalog.ts';
import type { CommandSpec } from '../command.ts';
import { type Flags, flagNameOf } from '../flags.ts';
import { commandsIn } from '../help/topics.ts';

/** What the finished words of a line say. Unlike the real parser, this refuses nothing. */
export interface PartialCall {
  /** A command, a group, or nothing yet. */
  readonly name: string;
  readonly spec: CommandSpec | undefined;
  readonly args: readonly string[];
  /** As typed, by their keys in the spec. */
  readonly flags: Readonly<Record<string, string>>;
  /** The key of a flag that still lacks its value. */
  readonly openFlag: string | undefined;
  readonly takesFlags: boolean;
}

export async function readCall(words: readonly string[]): Promise<PartialCall> {
  const left = [...words];
  const early: string[] = [];
  let name = '';
  while (left[0] !== undefined) {
    const longer = `${name} ${left[0]}`.trim();
    const meant = shortcuts.get(longer) ?? longer;
    if (commands.has(meant) || commandsIn(meant).length > 0) {
      name = meant;
      left.shift();
    } else if (commands.has(name) || !left[0].startsWith('-')) break;
    // Only flags with a value may come before the command.
    else early.push(...left.splice(0, left[0].includes('=') ? 1 : 2));
  }
  const spec = (await commands.get(name)?.())?.command;
  return { name, spec, ...readRest([...early, ...left], spec?.flags ?? (await earlyFlags(early)), spec) };
}

export function keyOfFlag(flags: Flags, typed: string): string | undefined {
  const name = typed.replace(/^--?/, '');
  const keys = Object.keys(flags);
  return keys.find((key) => flagNameOf(key) === name) ?? keys.find((key) => flags[key]?.alias === name);
}

async function earlyFlags(words: readonly string[]): Promise<Flags> {
  return words.length > 0 ? (await import('../client/target.ts')).serverFlags : {};
}

function readRest(words: readonly string[], known: Flags, spec?: CommandSpec): Omit<PartialCall, 'name' | 'spec'> {
  const args: string[] = [];
  const flags: Record<string, string> = {};
  let openFlag: string | undefined;
  let takesFlags = true;
  for (const word of words) {
    if (openFlag) {
      flags[openFlag] = word;
      openFlag = undefined;
    } else if (takesFlags && word === '--') takesFlags = false;
    else if (takesFlags && /^-./.test(word)) {
      const [typed = '', inline] = word.split(/=(.*)/s);
      const key = keyOfFlag(known, typed);
      if (key && inline === undefined && known[key]?.valueName) openFlag = key;
      else if (key) flags[key] = inline ?? 'true';
    } else {
      args.push(word);
      if (spec?.endsInCommand) takesFlags = false;
    }
  }
  return { args, flags, openFlag, takesFlags };
}
