import { expect, test } from 'vitest';
import { fieldValue } from './field-value.ts';

test.each([
  ['MinHealthyTime', '90000000000', '1m30s'],
  ['Interval', '1600000000', '1600ms'],
  ['Env[Timeout]', '30', '"30"'],
  ['Count', '3', '"3"'],
])('a diff shows %s = %s as %s', (name, value, shown) => {
  expect(fieldValue(name, value)).toBe(shown);
});
