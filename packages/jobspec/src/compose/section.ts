import { ownValue } from '@roost/shared/data';
import { parseDurationNs } from '@roost/shared/duration';
import { didYouMean } from '@roost/shared/suggest';
import type { Range } from '../hcl/place.ts';
import { pasteHintFor } from '../kubernetes/findings.ts';
import { quote } from '../quote.ts';
import type { Reading } from './reading.ts';
import { entriesOf, partOf, textIn, type Value } from './value.ts';

/**
 * One map of a project. `finish` names every key, here and below, that nobody asked for, so none can be lost by being
 * forgotten. A wrong value is reported, is not repeated since it may be a secret, and reads as unset.
 */
export class Section {
  readonly reading: Reading;
  readonly at: Range;
  /** Such as `services.web.deploy`. */
  readonly path: string;
  readonly #value: Value | undefined;
  readonly #asked = new Set<string>();
  readonly #children = new Map<string, Section>();

  constructor(reading: Reading, value: Value | undefined, at: Range, path: string) {
    this.reading = reading;
    this.at = value?.at ?? at;
    this.path = path;
    this.#value = value;
    if (value && value.kind !== 'map' && value.kind !== 'null') this.invalid('', 'must be a map of keys.');
  }

  /** Null is the same as unset. */
  take(key: string): Value | undefined {
    this.#asked.add(key);
    const part = partOf(this.#value, key);
    return part?.kind === 'null' ? undefined : part;
  }

  keys(): string[] {
    return entriesOf(this.#value).map(([key]) => key);
  }

  /** Empty text, as an unset variable leaves it, is the same as none. */
  text(key: string): string | undefined {
    const value = this.take(key);
    return (value && this.#textOf(value, key)) || undefined;
  }

  requiredText(key: string): string {
    return this.text(key) ?? (this.take(key)?.kind === 'map' ? '' : this.invalid(key, 'is missing.')) ?? '';
  }

  texts(key: string): string[] {
    return this.items(key).map((item) => this.#textOf(item, key) ?? '');
  }

  /** A key with no value has the empty text. */
  textMap(key: string): Record<string, string> {
    const map = this.child(key);
    return Object.fromEntries(map.keys().map((name) => [name, map.text(name) ?? '']));
  }

  flag(key: string): boolean | undefined {
    return this.parsed(key, 'true or false', (text) =>
      /^(true|y|yes|on)$/i.test(text) ? true : /^(false|n|no|off)$/i.test(text) ? false : undefined,
    );
  }

  integer(key: string, min: number, max = 2 ** 31 - 1): number | undefined {
    return this.parsed(key, `a whole number from ${min} to ${max}`, (text) =>
      Number.isInteger(Number(text)) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined,
    );
  }

  durationMs(key: string): number | undefined {
    return this.parsed(key, 'a duration of up to a week, such as 30s or 1m30s', (text) => {
      const ms = Math.ceil((parseDurationNs(text) ?? Number.NaN) / 1e6);
      return ms >= 0 && ms <= 7 * 86_400_000 ? ms : undefined;
    });
  }

  bytes(key: string): number | undefined {
    return this.parsed(key, 'a size such as 512m or 2g', parseBytes);
  }

  /** In quotes it is octal. Without them YAML has decided already: 0440 is octal, and 440 is not. */
  fileMode(key: string): number | undefined {
    const value = this.take(key);
    return this.parsed(key, 'a file mode such as 0440', (text) => {
      const mode = Number(value?.kind === 'text' && value.isNumber ? text : `0o${text.replace(/^0o/, '')}`);
      return Number.isInteger(mode) && mode >= 0 && mode <= 0o7777 ? mode : undefined;
    });
  }

  oneOf<const Choice extends string>(key: string, choices: readonly Choice[]): Choice | undefined {
    return this.parsed(key, `one of ${choices.join(', ')}`, (text) => choices.find((choice) => choice === text));
  }

  parsed<Result>(key: string, expected: string, parse: (text: string) => Result | undefined): Result | undefined {
    const text = this.text(key);
    return text === undefined ? undefined : (parse(text) ?? this.invalid(key, `must be ${expected}.`));
  }

  items(key: string): readonly Value[] {
    const value = this.take(key);
    if (value?.kind === 'list') return value.items;
    return (value && this.invalid(key, 'must be a list.', 'Start each item with "- ".')) ?? [];
  }

  /** An absent map reads as an empty one. */
  child(key: string): Section {
    this.#asked.add(key);
    return this.#adopt(this.#pathOf(key), partOf(this.#value, key));
  }

  children(key: string): Section[] {
    return this.items(key).map((item, index) => this.#adopt(`${this.#pathOf(key)}[${index}]`, item));
  }

  /** `complaint` continues a sentence that starts with the key's path. The key '' is this map itself. */
  invalid(key: string, complaint: string, hint?: string): undefined {
    return this.reading.problem(this.rangeOf(key), `${this.#pathOf(key)} ${complaint}`, hint);
  }

  unsupported(key: string, why: string, hint: string): undefined {
    return this.reading.problem(this.rangeOf(key), `${this.#pathOf(key)} cannot be run: ${why}.`, hint, 'unsupported');
  }

  notice(key: string, remark: string, hint?: string): undefined {
    return this.reading.notice(this.rangeOf(key), `${this.#pathOf(key)} ${remark}`, hint);
  }

  /** Says of each of these keys that is there that it has no effect. */
  ignore(keys: readonly string[], why: string): void {
    for (const key of keys) if (this.take(key)) this.notice(key, `has no effect: ${why}.`);
  }

  /** The declaration that `name` refers to. */
  resolve<Found>(key: string, name: string, noun: string, known: ReadonlyMap<string, Found>): Found | undefined {
    const hint = didYouMean(name, known.keys()) ?? `Add it under "${noun}s:" at the top of the file.`;
    return known.get(name) ?? this.invalid(key, `names the ${noun} ${quote(name)}, which is not defined.`, hint);
  }

  rangeOf(key: string): Range {
    return partOf(this.#value, key)?.at ?? this.at;
  }

  finish(): void {
    for (const key of this.keys()) {
      if (this.#asked.has(key)) continue;
      if (key === 'x-roost') this.invalid(key, 'belongs at the top level of the file.');
      if (key.startsWith('x-')) continue;
      const hint = pasteHintFor(key) ?? didYouMean(key, this.#asked) ?? ownValue(strayHints, this.path) ?? spellingHint;
      this.reading.problem(this.rangeOf(key), `${this.path || 'A Compose file'} has no key ${quote(key)}.`, hint);
    }
    for (const child of this.#children.values()) child.finish();
  }

  #adopt(path: string, value: Value | undefined): Section {
    const child = this.#children.get(path) ?? new Section(this.reading, value, this.at, path);
    this.#children.set(path, child);
    return child;
  }

  #textOf(value: Value, key: string): string | undefined {
    const text = textIn(value);
    if (text !== undefined && !text.includes('\0')) return text;
    const complaint = text === undefined ? 'must be text here.' : 'holds a null character.';
    return this.reading.problem(value.at, `${this.#pathOf(key)} ${complaint}`, 'Quote a value that holds ": ".');
  }

  #pathOf(key: string): string {
    if (key === '') return this.path;
    if (!/^[\w.-]{1,80}$/.test(key)) return `${this.path}[${quote(key)}]`;
    return this.path ? `${this.path}.${key}` : key;
  }
}

const spellingHint = 'Check its spelling and its indentation.';
const strayHints = { '': 'A service goes under "services:". Start a key of your own with "x-".' };

/** Docker counts in powers of 1024, however the unit is spelt. */
export function parseBytes(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?(?:e\+\d+)?) ?(?:([kmgtp])i?)?b?$/i.exec(text) ?? [];
  const bytes = Math.floor(Number(amount) * 1024 ** (unit ? 'kmgtp'.indexOf(unit.toLowerCase()) + 1 : 0));
  return bytes <= 2 ** 50 ? bytes : undefined;
}
