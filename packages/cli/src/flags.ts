import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';

/** A command's flags. The key `checkIndex` is typed as -check-index or --check-index. */
export type Flags = Readonly<Record<string, Flag<unknown>>>;
export type FlagValues<F extends Flags> = { readonly [Key in keyof F]?: ReturnType<F[Key]['parse']> };

export interface Flag<Value> {
  /** What the help calls its value. A flag without one is a toggle. */
  readonly valueName?: string;
  readonly help: string;
  /** A letter that names it too, as in kubectl. */
  readonly alias?: string;
  /** The values that the shell offers. */
  readonly choices?: readonly string[];
  /** `name` is for errors. `earlier` is what an earlier use of the same flag gave. */
  parse(text: string, name: string, earlier: Value | undefined): Value;
}

export function aliased<Value>(alias: string, flag: Flag<Value>): Flag<Value> {
  return { ...flag, alias };
}

export function toggle(help: string): Flag<boolean> {
  return {
    help,
    parse(text, name): boolean {
      if (/^(1|t|true)$/i.test(text)) return true;
      if (/^(0|f|false)$/i.test(text)) return false;
      throw badValue(name, 'true or false', text);
    },
  };
}

export function text(valueName: string, help: string): Flag<string> {
  return { valueName, help, parse: (value) => value };
}

export function count(valueName: string, help: string, max?: number): Flag<number> {
  return { valueName, help, parse: (value, name) => parseCount(value, name, max) };
}

export function choice<const Value extends string>(
  valueName: string,
  values: readonly Value[],
  help: string,
): Flag<Value> {
  return {
    valueName,
    help: `${help}: ${values.join(', ')}`,
    choices: values,
    parse(value, name): Value {
      const found = values.find((each) => each === value.toLowerCase());
      if (found) return found;
      throw badValue(name, `one of ${values.join(', ')}`, value, didYouMean(value, values));
    },
  };
}

export function pair(help: string): Flag<readonly [string, string]> {
  return {
    valueName: 'name=value',
    help,
    parse(value, name): [string, string] {
      const at = value.indexOf('=');
      // The value is left out of the error, since it may be a secret.
      if (at < 1) throw new RoostError('invalid', `${name} takes name=value, with a name before the "=".`);
      return [value.slice(0, at), value.slice(at + 1)];
    },
  };
}

export function repeated<Value>(flag: Flag<Value>): Flag<readonly Value[]> {
  return {
    valueName: flag.valueName,
    help: `${flag.help} (repeatable)`,
    choices: flag.choices,
    parse: (value, name, earlier = []) => [...earlier, flag.parse(value, name, undefined)],
  };
}

export function parseCount(value: string, name: string, max = Number.MAX_SAFE_INTEGER): number {
  if (/^\d+$/.test(value) && Number(value) <= max) return Number(value);
  throw badValue(name, max < Number.MAX_SAFE_INTEGER ? `a number from 0 to ${max}` : 'a whole number', value);
}

export function flagNameOf(key: string): string {
  return key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** Rewrites each of Go's ways to give a flag (-x, --x, -x=false, -x value) as `--x=value`. */
export function normalizeFlags(
  words: readonly string[],
  flags: Flags,
  command: string,
  endsInCommand = false,
): string[] {
  const byName = new Map(Object.entries(flags).map(([key, flag]) => [flagNameOf(key), flag]));
  const left = [...words];
  const normalized: string[] = [];
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    if (word === '--') return [...normalized, word, ...left];
    const [, dashes, typed, inline] = /^(--?)([^=]+)(?:=(.*))?$/s.exec(word.replace(attachedFormat, '-o=')) ?? [];
    if (typed === undefined && endsInCommand)
      return [...normalized, '--', word, ...left.slice(left[0] === '--' ? 1 : 0)];
    if (typed === undefined) {
      normalized.push(word);
      continue;
    }
    if (typed === 'h' || typed === 'help') return ['--help'];
    const name = resolveAlias(byName, typed, inline ?? left[0]);
    const flag = byName.get(name);
    if (!flag) {
      const spellings = [...byName.keys()].map((each) => `${dashes}${each}`);
      throw new RoostError('invalid', `"${command}" has no flag ${dashes}${name}.`, {
        hint: didYouMean(`${dashes}${name}`, spellings) ?? `See its flags: ${command} -help`,
      });
    }
    const value = inline ?? (flag.valueName ? left.shift() : 'true');
    if (value === undefined) throw new RoostError('invalid', `${word} needs a value: ${word} <${flag.valueName}>.`);
    normalized.push(`--${name}=${value}`);
  }
  return normalized;
}

/** kubectl's -oyaml and its kin. */
const attachedFormat = /^-o(?=(yaml|json|wide|name)$)/;

/** A flag's own name wins over an alias, but where -n counts lines, a word after it can only be a namespace. */
function resolveAlias(byName: ReadonlyMap<string, Flag<unknown>>, typed: string, value = ''): string {
  if (byName.has(typed) && !(typed === 'n' && /^[a-z*]/i.test(value))) return typed;
  return [...byName].find(([, flag]) => flag.alias === typed)?.[0] ?? typed;
}

function badValue(name: string, expected: string, value: string, hint?: string): RoostError {
  return new RoostError('invalid', `${name} takes ${expected}, not ${JSON.stringify(value)}.`, { hint });
}

/** Refuses flags that contradict each other, rather than let one of them silently lose. */
export function refuseTogether(values: Readonly<Record<string, unknown>>): void {
  const given = Object.keys(values).filter((name) => values[name] !== undefined && values[name] !== false);
  if (given.length > 1) throw new RoostError('invalid', `${given.join(' and ')} cannot be used together.`);
}
