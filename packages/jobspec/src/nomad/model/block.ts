import type { Json, JsonObject, JsonPath } from '@roost/shared/data';
import { didYouMean } from '@roost/shared/suggest';
import { quote } from '../../quote.ts';
import type { Findings, ProblemCode } from './findings.ts';
import { hclNameOf } from './hcl-names.ts';
import { isDefault, isList, isObject, isTooDeep, withoutNulls } from './json-values.ts';
import { limits } from './limits.ts';
import type { Rule, Rules } from './unused-fields.ts';

/**
 * One object of an untrusted job. It remembers which keys were read, and `finish` names all the others, so a field
 * cannot be lost by being forgotten. A value of the wrong kind is reported and reads as unset.
 */
export class Block {
  readonly #findings: Findings;
  readonly #path: JsonPath;
  readonly #source: JsonObject;
  /** Go reads keys in any case, so these are by lower case. */
  readonly #spellings = new Map<string, string>();
  readonly #readKeys = new Map<string, string>();
  readonly #outerTitle: string;
  #title: string;

  constructor(findings: Findings, source: JsonObject, path: JsonPath = [], outerTitle = '', ownTitle = '') {
    this.#findings = findings;
    this.#source = source;
    this.#path = path;
    this.#outerTitle = outerTitle;
    this.#title = joinTitles(outerTitle, ownTitle);
    for (const [key, value] of Object.entries(source)) {
      if (value === null || value === undefined) continue;
      const earlier = this.#spellings.get(key.toLowerCase());
      if (earlier === undefined) this.#spellings.set(key.toLowerCase(), key);
      else
        this.#report('invalid', key, `${quote(earlier)} and ${quote(key)} are the same field.`, 'Remove one of them.');
    }
  }

  /** Later messages say `task "web"` where they said `task 1`. */
  setTitle(kind: string, name: string): void {
    if (name !== '') this.#title = joinTitles(this.#outerTitle, `${kind} ${quote(name)}`);
  }

  /** Shared by all the blocks of one job. */
  get patterns(): Findings['patterns'] {
    return this.#findings.patterns;
  }

  /** The value, without counting as having acted on it. */
  peek(key: string): Json | undefined {
    const spelling = this.#spellings.get(key.toLowerCase());
    return spelling === undefined ? undefined : this.#source[spelling];
  }

  has(key: string): boolean {
    return this.peek(key) !== undefined;
  }

  take(key: string): Json | undefined {
    this.#readKeys.set(key.toLowerCase(), key);
    return this.peek(key);
  }

  /** Go cannot tell an empty string from none, so neither does this. */
  text(key: string): string | undefined {
    const value = this.take(key);
    return value === undefined ? undefined : this.asText(key, value, 'a string') || undefined;
  }

  requiredText(key: string, hint?: string): string {
    return this.text(key) ?? this.invalid(key, 'is missing.', hint) ?? '';
  }

  flag(key: string): boolean | undefined {
    const value = this.take(key);
    return value === undefined || typeof value === 'boolean' ? value : this.expected(key, 'true or false');
  }

  integer(key: string, min: number, max = 2 ** 31 - 1): number | undefined {
    const value = this.take(key);
    if (value === undefined) return undefined;
    if (typeof value !== 'number' || !Number.isInteger(value)) return this.expected(key, 'a whole number');
    if (value < min) return this.expected(key, `at least ${min}, but is ${value}`);
    return value > max ? this.expected(key, `at most ${max}, but is ${value}`) : value;
  }

  durationMs(key: string): number | undefined {
    const ns = this.take(key);
    if (ns === undefined) return undefined;
    if (typeof ns !== 'number' || !(ns < 2 ** 63))
      return this.expected(key, 'a duration, in JSON a number of nanoseconds');
    return ns < 0 ? this.expected(key, 'zero or longer') : Math.max(Math.sign(ns), Math.round(ns / 1e6));
  }

  oneOf<const Choice extends string>(key: string, choices: readonly Choice[]): Choice | undefined {
    const value = this.text(key);
    const choice = choices.find((candidate) => candidate === value);
    if (value === undefined || choice !== undefined) return choice;
    const hint = didYouMean(value, choices) ?? `Use one of ${choices.map(quote).join(', ')}.`;
    return this.invalid(key, `cannot be ${quote(value)}.`, hint);
  }

  texts(key: string, max?: number): string[] {
    return this.list(key, max).map((item) => this.asText(key, item, 'a list of strings') ?? '');
  }

  textMap(key: string): Record<string, string> {
    return Object.fromEntries(
      this.entries(key).map(([name, value]) => [name, this.asText(key, value ?? '', 'a map of strings') ?? '']),
    );
  }

  list(key: string, max: number = limits.entries): readonly Json[] {
    const value = this.take(key) ?? [];
    return isList(value) ? this.#within(key, value, max) : (this.expected(key, 'a list') ?? []);
  }

  entries(key: string): readonly (readonly [string, Json | undefined])[] {
    const value = this.take(key) ?? {};
    return isObject(value)
      ? this.#within(key, Object.entries(value), limits.entries)
      : (this.expected(key, 'a map') ?? []);
  }

  /** An absent block reads as an empty one. */
  block(key: string): Block {
    return this.child([key], this.take(key) ?? {}, hclNameOf(key));
  }

  /** For a block that means something even when it is empty. */
  optionalBlock(key: string): Block | undefined {
    return this.take(key) === undefined ? undefined : this.block(key);
  }

  blocks(key: string, max?: number): Block[] {
    const items = this.list(key, max);
    const titleOf = (index: number): string => (items.length > 1 ? `${hclNameOf(key)} ${index + 1}` : hclNameOf(key));
    return items.map((item, index) => this.child([key, index], item, titleOf(index)));
  }

  child(steps: readonly [string, ...JsonPath], value: Json, title: string): Block {
    const source = isObject(value) ? value : (this.expected(steps[0], 'a block, in JSON an object') ?? {});
    return new Block(this.#findings, source, [...this.#path, ...steps], this.#title, title);
  }

  asText(key: string, value: Json, expectation: string): string | undefined {
    if (typeof value !== 'string') return this.expected(key, expectation);
    return value.includes('\0') ? this.invalid(key, 'cannot hold a null character.') : value;
  }

  /** The wrong value is not repeated, since it may be a secret. */
  expected(key: string, expectation: string): undefined {
    return this.invalid(key, `must be ${expectation}.`);
  }

  /** `complaint` continues a sentence that starts with the field's name. */
  invalid(key: string, complaint: string, hint?: string): undefined {
    this.#report('invalid', key, `${hclNameOf(key)} ${complaint}`, hint);
    return undefined;
  }

  unsupported(key: string, what: string, instead: string): undefined {
    this.#report('unsupported', key, `Roost does not support ${what}.`, instead);
    return undefined;
  }

  tooLarge(steps: JsonPath, message: string, hint: string): void {
    this.#findings.addProblem('too-large', [...this.#path, ...steps], this.#titled(message), hint);
  }

  /** A problem on one line of a text, counted from 1. */
  reportLine(code: ProblemCode, key: string, line: number, message: string, hint?: string): void {
    const titled = this.#titled(message.replace(/\.?$/, ` (line ${line} of ${hclNameOf(key)}).`));
    this.#findings.addProblem(code, [...this.#path, key, line], titled, hint);
  }

  notice(key: string, message: string): void {
    this.#findings.addNotice([...this.#path, key], this.#titled(message));
  }

  /** Accounts for every key that was not read: by its rule, or else as unknown. */
  finish(rules: Rules = {}): void {
    for (const [key, rule] of Object.entries(rules)) {
      if (!this.#readKeys.has(key.toLowerCase())) this.applyRule(key, rule);
    }
    for (const [lowerCase, key] of this.#spellings) {
      if (this.#readKeys.has(lowerCase)) continue;
      const hint = didYouMean(key, this.#readKeys.values()) ?? this.#suggestJsonKey(key);
      this.#report('invalid', key, `there is no field named ${quote(key)}.`, hint);
    }
  }

  applyRule(key: string, rule: Rule): void {
    const value = this.take(key);
    if (value === undefined || rule.kind === 'bookkeeping' || isDefault(value, rule.byDefault)) return;
    const name = hclNameOf(key);
    if (rule.kind === 'refused') this.unsupported(key, `${name} (${rule.what})`, rule.instead);
    else if (rule.kind === 'discarded') this.notice(key, `${name} is not stored: ${rule.why}.`);
    else if (isTooDeep(value)) this.#report('too-large', key, `${name} is nested more than ${limits.nesting} deep.`);
    else {
      this.#findings.keep([...this.#path, key], withoutNulls(value));
      this.notice(key, `${name} is stored but has no effect: ${rule.why}.`);
    }
  }

  /** For someone who writes a job file's name, such as `kill_timeout` or `group`, in JSON. */
  #suggestJsonKey(key: string): string | undefined {
    const meant = [...this.#readKeys.values()].find((known) => hclNameOf(known) === key.toLowerCase());
    return meant && `Did you mean "${meant}"?`;
  }

  #within<Item>(key: string, items: readonly Item[], max: number): readonly Item[] {
    if (items.length <= max) return items;
    this.#report('too-large', key, `${hclNameOf(key)} has ${items.length} entries, and the limit is ${max}.`);
    return [];
  }

  #report(code: ProblemCode, key: string, message: string, hint?: string): void {
    this.#findings.addProblem(code, [...this.#path, key], this.#titled(message), hint);
  }

  #titled(message: string): string {
    return `${this.#title || 'job'}: ${message}`;
  }
}

function joinTitles(outer: string, inner: string): string {
  return outer === '' ? inner : `${outer}, ${inner}`;
}
