import type { Json } from '@roost/shared/data';

/** The type of one value in Nomad's JSON. */
export type Shape =
  | { readonly kind: 'string' | 'bool' }
  /** A duration is an integer of nanoseconds, which HCL may also spell as "30s". */
  | { readonly kind: 'integer' | 'duration'; readonly min: number; readonly max: number }
  /** A number, or a percentage such as "25%". */
  | { readonly kind: 'quantity' }
  | { readonly kind: 'list' | 'map'; readonly item: Shape }
  /** A map that only a driver or plugin understands, such as a task's `config`. */
  | { readonly kind: 'opaque' }
  | Struct;

export interface Struct {
  readonly kind: 'struct';
  /** By JSON key, in the order in which Nomad prints them. */
  readonly fields: Fields;
  /** What only HCL can say. It is read like a field, and `rewrite.ts` then folds it into the real ones. */
  readonly shorthands: Fields;
}

export type Fields = Readonly<Record<string, Field>>;

export interface Field {
  readonly shape: Shape;
  /** How HCL spells it. A label is the quoted word after the block's type. */
  readonly form: 'attribute' | 'block' | 'attribute-or-block' | 'label' | 'json-only';
  /** Absent for a label and for what only JSON can say. */
  readonly hclName?: string;
  /** What Nomad prints when the file does not set it. Undefined leaves the key out. */
  readonly unset: Json | undefined;
  /** Takes the place of `unset` in an HCL file. */
  readonly hclDefault?: Json;
  readonly isRequired?: boolean;
  /** Whether HCL's `null` leaves it unset. */
  readonly allowsNull?: boolean;
}

export const STRING: Shape = { kind: 'string' };
export const BOOL: Shape = { kind: 'bool' };
export const INT: Shape = integer(-(2 ** 63), 2 ** 63);
export const INT8: Shape = integer(-128, 127);
export const UINT: Shape = integer(0, 2 ** 64);
export const UINT8: Shape = integer(0, 255);
export const UINT16: Shape = integer(0, 65_535);
export const UINT32: Shape = integer(0, 2 ** 32 - 1);
export const DURATION: Shape = { kind: 'duration', min: -(2 ** 63), max: 2 ** 63 };
export const QUANTITY: Shape = { kind: 'quantity' };
export const STRINGS: Shape = listOf(STRING);
export const STRING_MAP: Shape = mapOf(STRING);
export const OPAQUE: Shape = { kind: 'opaque' };

export const LABEL: Field = { shape: STRING, form: 'label', unset: '' };

export function struct(fields: Fields, shorthands: Fields = {}): Struct {
  return { kind: 'struct', fields, shorthands };
}

export function listOf(item: Shape): Shape {
  return { kind: 'list', item };
}

export function mapOf(item: Shape): Shape {
  return { kind: 'map', item };
}

/** An attribute that is null when unset. */
export function nullable(hclName: string, shape: Shape, hclDefault?: Json): Field {
  return { shape, form: 'attribute', hclName, unset: null, hclDefault, allowsNull: true };
}

/** An attribute that is "", 0 or false when unset. */
export function plain(hclName: string, shape: Shape): Field {
  return { shape, form: 'attribute', hclName, unset: zeroOf(shape) };
}

export function required(field: Field): Field {
  return { ...field, isRequired: true, allowsNull: false };
}

/** An attribute that Nomad lacks. It is printed only when set, so that other jobs print just as in Nomad. */
export function extension(hclName: string, shape: Shape): Field {
  return asExtension(nullable(hclName, shape));
}

/** Any field, as one that Nomad lacks. */
export function asExtension(field: Field): Field {
  return { ...field, unset: undefined };
}

/** One block, or with a map of structs, one for each label. */
export function block(hclName: string, shape: Shape): Field {
  return { shape, form: 'block', hclName, unset: null };
}

export function blocks(hclName: string, item: Struct): Field {
  return block(hclName, listOf(item));
}

/** A map of strings, as `env { A = "b" }` or as `env = { "a.b" = "c" }`. */
export function mapAttributeOrBlock(hclName: string): Field {
  return { shape: STRING_MAP, form: 'attribute-or-block', hclName, unset: null, allowsNull: true };
}

export function jsonOnly(shape: Shape, unset: Json = null): Field {
  return { shape, form: 'json-only', unset };
}

function integer(min: number, max: number): Shape {
  return { kind: 'integer', min, max };
}

function zeroOf(shape: Shape): Json {
  if (shape.kind === 'string') return '';
  return shape.kind === 'bool' ? false : 0;
}
