import { Fault, limits } from './template-error.ts';
import { isList, isStruct, type Value } from './value.ts';

type Held = Value | ReadonlyMap<string, Value>;

const itemSize = 32;
const collectionSize = 256;

/**
 * Bounds the memory of one rendering. What was built says little about it, since a loop that appends to a text builds
 * far more than it keeps. So each time that enough has been built, what is still in use is counted.
 */
export class Holdings {
  /** Variables, arguments and unfinished output, innermost last. */
  readonly roots: Held[] = [];
  #builtSize = 0;

  /** Call with what each function returns. One that returns its argument, as `sprig_set` does, has added an item. */
  note(result: Value, args: readonly Value[], charge: (steps: number) => void): void {
    const isNew = typeof result === 'string' || !args.includes(result);
    this.#builtSize += itemSize + (isNew ? sizeOf([result], charge) : 0);
    if (this.#builtSize < limits.heldSize / 4) return;
    this.#builtSize = 0;
    if (sizeOf([...this.roots, result], charge) <= limits.heldSize) return;
    throw new Fault(`the template holds more than ${limits.heldSize / 2 ** 20} MiB at once: keep fewer large values`);
  }
}

/** Empties `pending`. A collection counts once, however often it is held. */
function sizeOf(pending: Held[], charge: (steps: number) => void): number {
  const seen = new Set<Held>();
  let size = 0;
  for (let held = pending.pop(); held !== undefined; held = pending.pop()) {
    if (typeof held === 'string') size += held.length;
    if (typeof held !== 'object' || held === null || seen.has(held)) continue;
    seen.add(held);
    const members = membersOf(held);
    size += collectionSize + itemSize * members.length;
    for (const member of members) pending.push(member);
  }
  charge(seen.size / 8);
  return size;
}

function membersOf(held: Held): readonly Value[] {
  if (held instanceof Map) return [...held.keys(), ...held.values()];
  const value = held as Value;
  if (isList(value)) return value;
  return isStruct(value) ? Object.values(value.fields) : [];
}
