import type { Context, Library } from '../context.ts';
import type { Holdings } from '../holdings.ts';
import { Fault } from '../template-error.ts';
import { checkWeight, Dictionary, isStruct, isTrue, type Methods, type Struct, type Value } from '../value.ts';
import { dictionary, fixed, list, text, whole, wrongType } from './define.ts';

export const mapFunctions: Library = {
  scratch: fixed([], (context) => context.scratch),
  explode: fixed([list], (pairs) => explode(pairs.map((pair) => [text(fieldOf(pair, 'Key')), fieldOf(pair, 'Value')]))),
  explodeMap: fixed([dictionary], (flat) => explode(flat.sorted())),
  mergeMap: fixed([dictionary, dictionary], (target, source, context) => merge(target, source, false, context)),
  mergeMapWithOverride: fixed([dictionary, dictionary], (target, source, context) =>
    merge(target, source, true, context),
  ),
  byTag: fixed([list], (services) => grouped(services, (service) => list(fieldOf(service, 'Tags')).map(text))),
  byPort: fixed([list], (services) => grouped(services, (service) => [String(whole(fieldOf(service, 'Port')))])),
  byMeta: fixed([text, list], (keys, services) =>
    grouped(services, (service) => {
      const meta = dictionary(fieldOf(service, 'ServiceMeta'));
      return [
        keys
          .split(',')
          .map((key) => metaLabel(meta, key))
          .join('_'),
      ];
    }),
  ),
  byKey: fixed([list], (pairs) => {
    const groups = new Dictionary();
    for (const pair of pairs) {
      const [top = '', ...rest] = text(fieldOf(pair, 'Key')).split('/');
      const Key = rest.join('/');
      if (Key && isStruct(pair)) mapAt(groups, top).set(Key, { ...pair, fields: { ...pair.fields, Key } });
    }
    return groups;
  }),
};

/** What `scratch` gives: a store that lasts for one rendering. */
export function newScratch(holdings: Holdings): Struct {
  const store = new Dictionary();
  holdings.roots.push(store);
  const set = (map: Dictionary, key: Value, value: Value, replaces: boolean): string => {
    if (replaces || !map.has(text(key))) map.set(text(key), value);
    return '';
  };
  const methods: Methods = {
    Key: (key = null) => store.has(text(key)),
    Get: (key = null) => store.get(text(key)) ?? null,
    Set: (key = null, value = null) => set(store, key, value, true),
    SetX: (key = null, value = null) => set(store, key, value, false),
    MapSet: (name = null, key = null, value = null) => set(mapAt(store, text(name)), key, value, true),
    MapSetX: (name = null, key = null, value = null) => set(mapAt(store, text(name)), key, value, false),
    MapValues: (name = null) =>
      dictionary(store.get(text(name)) ?? null)
        .sorted()
        .map(([, value]) => value),
  };
  return { noun: 'scratch', fields: {}, methods };
}

/** Changes `target`, as Go's does. Without `overrides`, only its missing and empty values are filled. */
export function merge(target: Dictionary, source: Dictionary, overrides: boolean, context: Context): Dictionary {
  checkWeight(source);
  for (const [key, value] of [...source]) {
    context.charge(1);
    const present = target.get(key) ?? null;
    if (present instanceof Dictionary && value instanceof Dictionary) merge(present, value, overrides, context);
    else if (overrides || !isTrue(present)) target.set(key, value);
  }
  return target;
}

function fieldOf(owner: Value, name: string): Value {
  return (isStruct(owner) ? owner.fields[name] : undefined) ?? wrongType(`elements with a field .${name}`, owner);
}

function mapAt(owner: Dictionary, key: string): Dictionary {
  const inner = owner.get(key) ?? new Dictionary();
  if (!(inner instanceof Dictionary)) throw new Fault('a key holds a value, and so cannot hold other keys too');
  owner.set(key, inner);
  return inner;
}

function explode(entries: readonly (readonly [string, Value])[]): Dictionary {
  checkWeight(entries);
  const root = new Dictionary();
  for (const [path, value] of entries) {
    const names = path.split('/');
    if (names.length > 100) throw new Fault('a key has more than 100 parts');
    const last = names.pop();
    const folder = names.reduce(mapAt, root);
    if (last) folder.set(last, value);
  }
  return root;
}

function grouped(services: readonly Value[], keysOf: (service: Value) => readonly string[]): Dictionary {
  const groups = new Map<string, Value[]>();
  for (const service of services) {
    for (const key of keysOf(service)) (groups.get(key) ?? groups.set(key, []).get(key))?.push(service);
  }
  return Object.assign(new Dictionary(groups), { zero: [] });
}

function metaLabel(meta: Dictionary, key: string): string {
  const name = key.replace(/\|int$/, '');
  const value = text(meta.get(name) ?? '');
  if (name === key) return (value || `_no_${name}_`).replace(/[^\w-]/g, '_');
  if (!/^\d*$/.test(value)) throw new Fault(`a service's meta "${name}" is not a whole number`);
  return String(Number(value)).padStart(5, '0');
}
