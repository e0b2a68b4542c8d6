import type { Json } from '@roost/shared/data';
import type { Notice, Place } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { isDefault, isObject } from '../nomad/model/json-values.ts';
import { quote } from '../quote.ts';
import { type Findings, type Origin, type ProblemCode, pasteHintFor, placeIn, type Span } from './findings.ts';
import { limits } from './limits.ts';
import type { Rule, Rules } from './rules.ts';
import { type Entry, isNull, jsonOf, scalarOf, type Tree } from './tree.ts';

/** What all the fields of one resource share. */
export interface Reading {
  readonly findings: Findings;
  readonly origin: Origin;
  /** Such as `Deployment "web"`. */
  readonly title: string;
  /** Misspelt keys have been reported already, and `finish` will not be called. */
  readonly hasKnownKeys?: boolean;
}

export const maxInt32 = 2 ** 31 - 1;

/**
 * One map of an untrusted manifest. It remembers which keys were read, and `finish` names all the others, here and
 * below, so a field cannot be lost by being forgotten. A value of the wrong kind is reported and reads as unset.
 */
export class Fields {
  readonly #reading: Reading;
  readonly #span: Span;
  readonly #entries: ReadonlyMap<string, Entry>;
  readonly #path: string;
  readonly #rules: Rules;
  readonly #readKeys = new Set<string>();
  readonly #troubledKeys = new Set<string>();
  /** For each missing key, the one that may have been meant as it. */
  readonly #lookalikes = new Map<string, string>();
  readonly #children: Fields[] = [];
  /** A stand-in for a value that was reported already, about which nothing more is said. */
  #isStandIn = false;

  constructor(reading: Reading, tree: Tree | undefined, span: Span, rules: Rules = {}, path = '') {
    this.#reading = reading;
    this.#span = span;
    this.#entries = tree?.kind === 'map' ? tree.entries : new Map();
    this.#rules = rules;
    this.#path = path;
  }

  has(key: string): boolean {
    return this.take(key) !== undefined;
  }

  /** Null is the same as unset. */
  take(key: string): Tree | undefined {
    this.#readKeys.add(key);
    const value = this.#entries.get(key)?.value;
    return value && !isNull(value) ? value : undefined;
  }

  /** For a map whose keys are the user's own. */
  keys(): string[] {
    return this.#within('', [...this.#entries.keys()], limits.entries);
  }

  /** As in Kubernetes, an empty string is the same as none. */
  text(key: string): string | undefined {
    const value = this.take(key);
    return (value && this.#asText(key, value, 'text')) || undefined;
  }

  requiredText(key: string): string {
    return this.text(key) ?? this.missing(key) ?? '';
  }

  flag(key: string): boolean | undefined {
    if (!this.has(key)) return undefined;
    const value = scalarOf(this.take(key));
    return typeof value === 'boolean' ? value : this.invalid(key, 'must be true or false, without quotes.');
  }

  integer(key: string, min: number, max = maxInt32): number | undefined {
    if (!this.has(key)) return undefined;
    const value = scalarOf(this.take(key));
    if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
    const range = max === maxInt32 && !(Number(value) > max) ? `of ${min} or more` : `from ${min} to ${max}`;
    const isQuoted = typeof value === 'string' && /^\d+$/.test(value);
    return this.invalid(key, `must be a whole number ${range}.`, isQuoted ? 'Remove the quotes.' : undefined);
  }

  oneOf<const Choice extends string>(key: string, choices: readonly Choice[]): Choice | undefined {
    const value = this.text(key);
    const choice = choices.find((candidate) => candidate === value);
    if (value === undefined || choice !== undefined) return choice;
    return this.invalid(key, `must be one of ${choices.join(', ')}.`, didYouMean(value, choices));
  }

  texts(key: string): string[] {
    return this.#list(key).map((item) => (isNull(item) ? '' : (this.#asText(key, item, 'a list of texts') ?? '')));
  }

  integers(key: string): number[] {
    return this.#list(key).flatMap((item) => {
      const value = scalarOf(item);
      const isWhole = typeof value === 'number' && Number.isInteger(value) && value >= 0 && value <= maxInt32;
      return isWhole ? value : (this.invalid(key, 'must be a list of whole numbers.') ?? []);
    });
  }

  /** An absent map reads as an empty one. */
  child(key: string, rules?: Rules): Fields {
    return this.#adopt(key, this.take(key), this.#spanOf(key), rules, this.#pathOf(key));
  }

  requiredChild(key: string, rules?: Rules): Fields {
    if (!this.has(key)) this.missing(key);
    return this.child(key, rules);
  }

  children(key: string, rules?: Rules, max?: number): Fields[] {
    return this.#list(key, max).map((item, at) => this.#adopt(key, item, item, rules, `${this.#pathOf(key)}[${at}]`));
  }

  placeOf(key: string): Place {
    return placeIn(this.#reading.origin, this.#spanOf(key));
  }

  /** Waits for `finish` when the key may only be misspelt, since naming the misspelling says more. */
  missing(key: string, hint?: string): undefined {
    if (this.#troubledKeys.has(key)) return;
    const lookalike = [...this.#entries.keys()].find((other) => !this.#readKeys.has(other) && didYouMean(other, [key]));
    if (lookalike === undefined || this.#reading.hasKnownKeys) return this.invalid(key, 'is missing.', hint);
    this.#lookalikes.set(key, lookalike);
  }

  /** `complaint` continues a sentence that starts with the field's path. The key '' is this map itself. */
  invalid(key: string, complaint: string, hint?: string): undefined {
    return this.report('invalid', key, `${this.#pathOf(key)} ${complaint}`, hint);
  }

  unsupported(key: string, what: string, instead: string): undefined {
    return this.report('unsupported', key, `Roost does not support ${what} yet (${this.#pathOf(key)}).`, instead);
  }

  /** Only a field's first problem counts: the later ones would be about the stand-in that it was given. */
  report(code: ProblemCode, key: string, message: string, hint?: string): undefined {
    if (this.#isStandIn || this.#troubledKeys.has(key)) return;
    this.#troubledKeys.add(key);
    this.#reading.findings.addProblem(code, this.#noticeAt(key, message, hint));
  }

  notice(key: string, remark: string): void {
    this.#reading.findings.addNotice(this.#noticeAt(key, `${this.#pathOf(key)} ${remark}`.trimStart(), undefined));
  }

  /** Says that a field has no effect, and leaves what is inside it unread. */
  ignore(key: string, why: string): void {
    this.take(key);
    this.notice(key, `has no effect: ${why}.`);
  }

  /** Adds a field that means nothing here to the one notice about all such. */
  skip(key: string, what = key): void {
    this.take(key);
    this.#reading.findings.addSkipped(what, this.placeOf(key));
  }

  /** The whole map, whatever has been read of it. */
  written(): Json {
    return jsonOf({ ...this.#span, kind: 'map', entries: this.#entries });
  }

  /** Accounts for every key that was not read: by its rule, or else as unknown. */
  finish(): void {
    for (const [key, rule] of Object.entries(this.#rules)) if (!this.#readKeys.has(key)) this.#applyRule(key, rule);
    for (const key of this.#entries.keys()) if (!this.#readKeys.has(key)) this.#reportUnknown(key);
    for (const [key, other] of this.#lookalikes) if (this.#readKeys.has(other)) this.invalid(key, 'is missing.');
    for (const child of this.#children) child.finish();
  }

  #applyRule(key: string, rule: Rule): void {
    const tree = this.take(key);
    if (!tree || rule.kind === 'bookkeeping') return;
    const value = jsonOf(tree);
    if (isDefault(value, rule.byDefault ?? (isObject(value) ? {} : undefined))) return;
    if (rule.kind === 'refused') this.unsupported(key, rule.what, rule.instead);
    else if (rule.kind === 'skipped') this.skip(key);
    else this.ignore(key, rule.why);
  }

  #reportUnknown(key: string): void {
    const suggestion = didYouMean(key, this.#readKeys);
    // In a Secret, a slip of the keyboard can make a key out of a value.
    const shown = this.#reading.origin.mayHoldSecrets && !suggestion ? 'of this name' : quote(key);
    const hint = pasteHintFor(key) ?? suggestion ?? 'Check its spelling and its indentation.';
    this.report('invalid', key, `${this.#path || 'it'} has no field ${shown}.`, hint);
  }

  #adopt(key: string, tree: Tree | undefined, span: Span, rules: Rules | undefined, path: string): Fields {
    if (tree && tree.kind !== 'map') this.report('invalid', key, `${path} must be a map of fields.`);
    const isReported = this.#troubledKeys.has(key) || this.#lookalikes.has(key);
    const child = new Fields(this.#reading, tree, span, rules, path);
    child.#isStandIn = this.#isStandIn || (tree?.kind !== 'map' && isReported);
    this.#children.push(child);
    return child;
  }

  #list(key: string, max: number = limits.entries): readonly Tree[] {
    const value = this.take(key);
    if (value?.kind === 'list') return this.#within(key, [...value.items], max);
    if (value) this.invalid(key, 'must be a list.', 'Start each item with "- ".');
    return [];
  }

  #within<Item>(key: string, items: Item[], max: number): Item[] {
    if (items.length <= max) return items;
    this.report('too-large', key, `${this.#pathOf(key)} has ${items.length} entries, and the limit is ${max}.`);
    this.#reading.findings.throwProblems();
    return [];
  }

  /** The wrong value is not repeated, since it may be a secret. */
  #asText(key: string, tree: Tree, expectation: string): string | undefined {
    const value = scalarOf(tree);
    if (typeof value === 'string') return value.includes('\0') ? this.invalid(key, 'holds a null character.') : value;
    const hint = 'Put quotes around numbers, and around words such as true, yes, no, on and off.';
    return this.invalid(key, `must be ${expectation}.`, value === undefined ? undefined : hint);
  }

  #noticeAt(key: string, message: string, hint: string | undefined): Notice {
    return { message: `${this.#reading.title}: ${message}`, place: this.placeOf(key), ...(hint && { hint }) };
  }

  #spanOf(key: string): Span {
    return this.#entries.get(key)?.key ?? this.#span;
  }

  #pathOf(key: string): string {
    if (key === '') return this.#path;
    if (!/^[\w-]{1,80}$/.test(key)) return `${this.#path}[${quote(key)}]`;
    return this.#path === '' ? key : `${this.#path}.${key}`;
  }
}
