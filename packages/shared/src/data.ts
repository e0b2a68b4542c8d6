import * as v from 'valibot';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}

/** A way into JSON, such as ['TaskGroups', 0, 'Count']. */
export type JsonPath = readonly (string | number)[];

/** The type that a schema gives, readonly all the way down. */
export type Data<Schema extends v.GenericSchema> = DeepReadonly<v.InferOutput<Schema>>;
type DeepReadonly<T> = T extends object ? { readonly [Key in keyof T]: DeepReadonly<T[Key]> } : T;

export const wholeNumber = v.pipe(v.number(), v.integer(), v.minValue(0));
export const milliseconds = v.pipe(v.number(), v.finite(), v.minValue(0));
export const portNumber = v.pipe(wholeNumber, v.maxValue(65_535));
export const portProtocol = v.picklist(['tcp', 'udp']);
export const strings = v.array(v.string());
/** Ids name folders and containers, so nothing but a UUID passes. */
export const uuid = v.pipe(v.string(), v.uuid());

/** Unlike `v.record`, keeps keys such as "constructor": they are users' names for their variables. */
export const stringMap = v.custom<Record<string, string>>(
  (input) =>
    typeof input === 'object' &&
    input !== null &&
    !Array.isArray(input) &&
    Object.values(input).every((value) => typeof value === 'string'),
  'Expected an object whose values are strings',
);

/** Reads a key that a user chose, without finding what every object inherits. */
export function ownValue<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
