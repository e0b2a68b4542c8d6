import type { Json, JsonPath } from '@roost/shared/data';
import type { Range } from '../../hcl/place.ts';
import type { Expression } from '../../hcl/syntax.ts';
import { entriesOf } from './json-syntax.ts';

/** Remembers where each part of the JSON was written. It goes by identity, so a part that moves keeps its place. */
export class Places {
  readonly #ofObjects = new WeakMap<object, Range>();
  readonly #ofKeys = new WeakMap<object, Map<string, Range>>();

  setObject(object: object, range: Range | undefined): void {
    if (range) this.#ofObjects.set(object, range);
  }

  setKey(container: object, key: string | number, range: Range | undefined): void {
    if (!range) return;
    const ranges = this.#ofKeys.get(container) ?? new Map<string, Range>();
    this.#ofKeys.set(container, ranges.set(String(key), range));
  }

  /** Places the items and keys of a value, as far as its expression writes them out. */
  setParts(json: Json | undefined, expression: Expression): void {
    if (!isContainer(json)) return;
    if (expression.kind === 'tuple') {
      for (const [index, item] of expression.items.entries()) {
        this.setKey(json, index, item.range);
        this.setParts(childOf(json, index), item);
      }
    } else if (expression.kind === 'object') {
      for (const { key, range, value } of entriesOf(expression)) {
        this.setKey(json, key, range);
        this.setParts(childOf(json, key), value);
      }
    }
  }

  /** The nearest spot around what is at `path`, which need not exist. */
  rangeOf(root: Json, path: JsonPath = []): Range | undefined {
    let current: Json | undefined = root;
    let range = isContainer(root) ? this.#ofObjects.get(root) : undefined;
    for (const step of path) {
      if (typeof current === 'string' && typeof step === 'number') return range && lineOfHeredoc(range, step);
      if (!isContainer(current)) break;
      range = this.#ofKeys.get(current)?.get(String(step)) ?? range;
      current = childOf(current, step);
      if (isContainer(current)) range = this.#ofObjects.get(current) ?? range;
    }
    return range;
  }
}

/** Any other kind of string has no lines of its own in the file. */
function lineOfHeredoc(range: Range, line: number): Range {
  const { text } = range.source;
  let end = text.indexOf('\n', range.start);
  if (!/<<-?[\w-]+\s*$/.test(text.slice(range.start, end))) return range;
  let start = range.start;
  for (let count = 0; count < line && end >= 0; count++) [start, end] = [end + 1, text.indexOf('\n', end + 1)];
  if (end < 0) return range;
  return { source: range.source, start: start + Math.max(0, text.slice(start, end).search(/\S/)), end };
}

function isContainer(json: Json | undefined): json is Json & object {
  return typeof json === 'object' && json !== null;
}

function childOf(container: object, key: string | number): Json | undefined {
  return Object.getOwnPropertyDescriptor(container, key)?.value;
}
