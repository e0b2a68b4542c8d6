import { BOOL, blocks, type Fields, INT8, LABEL, nullable, plain, STRING, struct, UINT8 } from './field.ts';

const comparison: Fields = {
  LTarget: { ...plain('attribute', STRING), allowsNull: true },
  RTarget: { ...plain('value', STRING), allowsNull: true },
  Operand: { ...plain('operator', STRING), allowsNull: true },
};

const operators: Fields = Object.fromEntries(
  ['version', 'semver', 'regexp', 'set_contains', 'set_contains_all', 'set_contains_any'].map((name) => [
    name,
    nullable(name, STRING),
  ]),
);

export const constraint = struct(comparison, {
  ...operators,
  is_set: nullable('is_set', STRING),
  is_not_set: nullable('is_not_set', STRING),
  distinct_hosts: nullable('distinct_hosts', BOOL),
  distinct_property: nullable('distinct_property', STRING),
});

export const affinity = struct({ ...comparison, Weight: nullable('weight', INT8) }, operators);

const spreadTarget = struct({
  Value: LABEL,
  Percent: plain('percent', UINT8),
});

export const spread = struct({
  Attribute: plain('attribute', STRING),
  Weight: nullable('weight', INT8),
  SpreadTarget: blocks('target', spreadTarget),
});
