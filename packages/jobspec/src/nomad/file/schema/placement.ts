import { BOOL, blocks, INT8, LABEL, nullable, plain, STRING, struct, UINT8 } from './field.ts';

export const constraint = struct(
  {
    LTarget: plain('attribute', STRING),
    RTarget: plain('value', STRING),
    Operand: plain('operator', STRING),
  },
  {
    version: nullable('version', STRING),
    semver: nullable('semver', STRING),
    regexp: nullable('regexp', STRING),
    set_contains: nullable('set_contains', STRING),
    set_contains_all: nullable('set_contains_all', STRING),
    set_contains_any: nullable('set_contains_any', STRING),
    is_set: nullable('is_set', STRING),
    is_not_set: nullable('is_not_set', STRING),
    distinct_hosts: nullable('distinct_hosts', BOOL),
    distinct_property: nullable('distinct_property', STRING),
  },
);

export const affinity = struct(
  {
    LTarget: plain('attribute', STRING),
    RTarget: plain('value', STRING),
    Operand: plain('operator', STRING),
    Weight: nullable('weight', INT8),
  },
  {
    version: nullable('version', STRING),
    semver: nullable('semver', STRING),
    regexp: nullable('regexp', STRING),
    set_contains_any: nullable('set_contains_any', STRING),
    set_contains_all: nullable('set_contains_all', STRING),
    set_contains: nullable('set_contains', STRING),
  },
);

const spreadTarget = struct({
  Value: LABEL,
  Percent: plain('percent', UINT8),
});

export const spread = struct({
  Attribute: plain('attribute', STRING),
  Weight: nullable('weight', INT8),
  SpreadTarget: blocks('target', spreadTarget),
});
