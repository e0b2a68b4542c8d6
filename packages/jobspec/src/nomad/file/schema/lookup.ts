import { ownValue } from '@roost/shared/data';
import type { Field, Shape } from './field.ts';
import { job } from './job.ts';

/** A way into a job's JSON, such as ['TaskGroups', 0, 'Count']. */
export type JsonPath = readonly (string | number)[];

/** The shape of what is at this path. Undefined for an unknown key, and inside a driver's `config`. */
export function shapeAt(path: JsonPath): Shape | undefined {
  let shape: Shape | undefined = job;
  for (const step of path) {
    if (shape?.kind === 'struct') shape = ownValue<Field>(shape.fields, String(step))?.shape;
    else shape = shape && 'item' in shape ? shape.item : undefined;
  }
  return shape;
}

/** The field that the last step of this path names, with its `hclName` and its value when `unset`. */
export function fieldAt(path: JsonPath): Field | undefined {
  const parent = shapeAt(path.slice(0, -1));
  return parent?.kind === 'struct' ? ownValue(parent.fields, String(path.at(-1))) : undefined;
}
