import type { Json } from '@roost/shared/data';
import type { Budget } from '../../hcl/scope.ts';
import { compareStrings } from '../../hcl/value.ts';
import type { Findings } from './findings.ts';
import type { Places } from './places.ts';
import type { Fields, Shape } from './schema/field.ts';

/** An object of the job's JSON while it is being filled in. */
export type Draft = Record<string, Json | undefined>;

/** What every step in the reading of one file shares. */
export interface Reading {
  readonly findings: Findings;
  readonly places: Places;
  readonly budget: Budget;
}

/** Every key that Nomad prints, in its order. */
export function draftOf(fields: Fields, values: Readonly<Draft>): Draft {
  const draft: Draft = {};
  for (const [key, { unset }] of Object.entries(fields)) {
    const value = values[key] ?? unset;
    if (value !== undefined) draft[key] = value;
  }
  return draft;
}

/** Sorted, as Nomad prints its maps. The last of several entries with one key wins. */
export function sortedObject(entries: Iterable<readonly [string, Json]>): Draft {
  return Object.fromEntries([...entries].sort(([a], [b]) => compareStrings(a, b)));
}

/** The objects in a list that the schema says is one of objects. */
export function draftsIn(list: Json | undefined): Draft[] {
  return Array.isArray(list) ? [...list] : [];
}

/** What is wrong with a number for a field of this shape, as the end of a sentence that starts with its name. */
export function faultOfInteger(number: number, shape: Extract<Shape, { min: number }>): string | undefined {
  if (!Number.isInteger(number)) return 'must be a whole number.';
  if (number < shape.min) return shape.min < -(2 ** 53) ? 'is too small.' : `must be at least ${shape.min}.`;
  if (number > shape.max) return shape.max > 2 ** 53 ? 'is too large.' : `must be at most ${shape.max}.`;
  return undefined;
}
