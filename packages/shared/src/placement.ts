import * as v from 'valibot';
import { type Data, wholeNumber } from './data.ts';

export const constraintOperators = [
  '=',
  '==',
  'is',
  '!=',
  'not',
  '<',
  '<=',
  '>',
  '>=',
  'regexp',
  'set_contains',
  'set_contains_all',
  'set_contains_any',
  'version',
  'semver',
  'is_set',
  'is_not_set',
  'distinct_hosts',
  'distinct_property',
] as const;

export const constraintSchema = v.object({
  attribute: v.string(),
  operator: v.picklist(constraintOperators),
  value: v.string(),
});
export type Constraint = Data<typeof constraintSchema>;

/** A constraint that only draws work to a node, or with a negative weight pushes it away. -100 to 100. */
export const affinitySchema = v.object({ ...constraintSchema.entries, weight: v.number() });
export type Affinity = Data<typeof affinitySchema>;

export const spreadSchema = v.object({
  attribute: v.string(),
  weight: wholeNumber,
  /** Empty for an even spread. Values that are not named, or `*`, share what is left of 100%. */
  targets: v.array(v.object({ value: v.string(), percent: wholeNumber })),
});
export type Spread = Data<typeof spreadSchema>;
