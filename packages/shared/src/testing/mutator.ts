const numbers = [0, 1, -1, 2, 0.5, 255, 65_535, 65_536, 2 ** 31, 2 ** 32, 2 ** 53, 9e15, 1e21, 1e308, -1e308, 1e-300];
const texts = [
  ...['', ' ', '*', '/', '..', '../x', '%', '\0', '\n', '\ud800', 'é😀', '-1', '1e999', '9'.repeat(20), '(', '[', '\\'],
  ...['__proto__', 'constructor', 'toString', 'length', 'null', 'true', '0s', '99999999h', 'x'.repeat(300)],
];
const shapes = [
  'null',
  'true',
  'false',
  '[]',
  '{}',
  '[null]',
  '[[]]',
  '[{}]',
  '{"toString":1}',
  '{"__proto__":{"polluted":1}}',
];

/** Makes near misses of valid samples. SEED picks the cases, and RUNS says how many. */
export class Mutator {
  readonly runs: number;
  #state = Number(process.env.SEED ?? 1);

  constructor(usualRuns: number) {
    this.runs = Number(process.env.RUNS ?? usualRuns);
  }

  below(limit: number) {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }

  /** A text or a number that often breaks something. */
  word() {
    return this.below(3) > 0 ? this.pick(texts) : String(this.pick(numbers));
  }

  bytes(sample: Buffer | string): Buffer {
    let bytes = Buffer.from(sample);
    for (let edits = 1 + this.below(3); edits > 0; edits--) {
      const at = this.below(bytes.length);
      const end = at + 1 + this.below(4);
      const byte = Buffer.of(this.pick([0, 0xff, 0xc0, 0x22, this.below(256), this.below(128)]));
      const [before, after] = [bytes.subarray(0, at), bytes.subarray(end)];
      const overwritten = [before, byte, bytes.subarray(at + 1)];
      const repeated = [bytes.subarray(0, end), bytes.subarray(at)];
      bytes = Buffer.concat(this.pick([overwritten, overwritten, repeated, [before, after], [before]]));
    }
    return bytes;
  }

  /** Changes up to three places. Most values keep their type, so that the result gets past a schema. */
  structure(sample: unknown): any {
    const root = { value: JSON.parse(JSON.stringify(sample)) };
    for (let edits = 1 + this.below(3); edits > 0; edits--) {
      const places = placesIn(root);
      const [owner, key] = this.pick(places);
      const [otherOwner, otherKey] = this.pick(places);
      const roll = this.below(10);
      if (roll === 0 && owner !== root && !Array.isArray(owner)) delete owner[key];
      else if (roll === 1) put(owner, key, JSON.parse(this.pick(shapes)));
      else if (roll === 2) put(owner, key, structuredClone(otherOwner[otherKey]));
      else put(owner, key, this.#likeThis(owner[key]));
    }
    return root.value;
  }

  /** JSON, changed in one way or the other. */
  text(sample: unknown): Buffer {
    return this.below(5) === 0
      ? this.bytes(JSON.stringify(sample))
      : Buffer.from(JSON.stringify(this.structure(sample)));
  }

  async *inChunks(bytes: Buffer) {
    for (let at = 0; at < bytes.length; ) {
      const end = at + 1 + this.below(24);
      yield bytes.subarray(at, end);
      at = end;
    }
  }

  #likeThis(value: unknown) {
    if (typeof value === 'number') return this.pick(numbers);
    if (typeof value === 'string') return this.pick(texts);
    if (typeof value === 'boolean') return !value;
    if (Array.isArray(value)) return this.pick([[], [...value, ...structuredClone(value)], value.slice(1)]);
    return { ...(value as object), [this.pick(texts)]: this.pick(texts) };
  }
}

function placesIn(owner: object): [any, string][] {
  return Object.entries(owner).flatMap(([key, value]) => [
    [owner, key] as [any, string],
    ...(value && typeof value === 'object' ? placesIn(value) : []),
  ]);
}

/** An assignment to "__proto__" would not make a key. */
function put(owner: object, key: string, value: unknown) {
  Object.defineProperty(owner, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The names that have been added to what every object, list or function inherits. */
export function pollution() {
  return [Object, Array, Function].flatMap(({ prototype }) => Object.keys(prototype));
}
