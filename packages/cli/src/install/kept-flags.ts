import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { type Flag, type Flags, type FlagValues, flagNameOf } from '../flags.ts';

/** A daemon's flags as they were typed, by key, so that a unit can repeat them. */
export type KeptFlags = Readonly<Record<string, readonly string[]>>;

/** The same flags, each still checked by its own parser, but giving the typed text. */
export function keeping(flags: Flags): Record<string, Flag<readonly string[]>> {
  const keep = (key: string, flag: Flag<unknown>): Flag<readonly string[]> => ({
    ...flag,
    parse(text, name, earlier = []): string[] {
      flag.parse(text, name, undefined);
      return [...earlier, withWholePath(key, text, name)];
    },
  });
  return Object.fromEntries(Object.entries(flags).map(([key, flag]) => [key, keep(key, flag)]));
}

/** Picks the daemon's own from all that a command was given. */
export function keptAmong(flags: Flags, values: Readonly<Record<string, unknown>>): KeptFlags {
  const isKept = (entry: [string, unknown]): entry is [string, string[]] =>
    entry[0] in flags && Array.isArray(entry[1]);
  return Object.fromEntries(Object.entries(values).filter(isKept));
}

export function valuesOf<F extends Flags>(flags: F, kept: KeptFlags): FlagValues<F> {
  const entries = Object.entries(kept).map(([key, texts]) => {
    const [flag, name] = [flags[key], `--${flagNameOf(key)}`];
    if (!flag) {
      throw new RoostError('unsupported', `The installed service has the flag ${name}, which this Roost lacks.`, {
        hint: 'Run "roost uninstall", which keeps the data and the tasks, and install again with the flags that you want.',
      });
    }
    return [key, texts.reduce<unknown>((earlier, text) => flag.parse(text, name, earlier), undefined)];
  });
  return Object.fromEntries(entries);
}

export function wordsOf(kept: KeptFlags): string[] {
  return Object.entries(kept).flatMap(([key, texts]) => texts.map((text) => `--${flagNameOf(key)}=${text}`));
}

/** A service does not start in the folder where the command was typed. */
function withWholePath(key: string, text: string, name: string): string {
  if (key === 'hostVolume')
    return text.replace(/=(.+?)(:r[ow])?$/s, (_, folder, mode = '') => `=${path.resolve(folder)}${mode}`);
  if (key !== 'dataDir' && key !== 'config' && !(key === 'etcd' && text.includes('/'))) return text;
  if (text === '' || text === '-') throw new RoostError('invalid', `${name} needs a path that the service can open.`);
  return path.resolve(text);
}
