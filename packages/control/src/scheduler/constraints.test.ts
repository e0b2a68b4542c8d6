import { expect, test } from 'vitest';
import { nodeFacts } from '../testing/samples.ts';
import { meetsConstraint } from './constraints.ts';

const meets = (value, operator, operand) => {
  const node = { ...nodeFacts('a', { meta: value === undefined ? {} : { x: value } }), id: 'a' };
  return meetsConstraint(node, { attribute: '${meta.x}', operator, value: operand });
};

test.each([
  ['a', '=', 'a', true],
  ['a', 'is', 'b', false],
  [undefined, '=', '', false],
  [undefined, '!=', 'a', true],
  ['a', 'not', 'a', false],
  ['dc1', '==', '${node.datacenter}', true],
  ['16', '>', '8', true],
  ['1.5', '<', '1.25', false],
  ['8', '>=', '8.0', true],
  ['b', '<=', 'a', false],
  ['16x', '<', '8x', true],
  [undefined, '<', '8', false],
  ['pi-4', 'regexp', '(?i)^PI-\\d', true],
  ['my-pi', 'regexp', 'pi', true],
  ['pi', 'regexp', '(', false],
  ['a, b,c', 'set_contains', 'c, b', true],
  ['a,b', 'set_contains_all', 'a,z', false],
  ['a,b', 'set_contains_any', 'z,b', true],
  ['ab', 'set_contains_any', 'a', false],
  ['', 'is_set', '', true],
  [undefined, 'is_set', '', false],
  [undefined, 'is_not_set', '', true],
  ['6.1', 'version', '>= 5.10, < 7', true],
  ['1.5', 'version', '~> 1.2', true],
  ['2.0', 'version', '~> 1.2', false],
  ['1.3.0', 'version', '~> 1.2.3', false],
  ['v1.2.0', 'version', '1.2', true],
  ['1.2.3.4', 'version', '> 1.2.3', true],
  ['20.10.24+dfsg1', 'version', '!= 20.10.24', false],
  ['6.1.0-18-amd64', 'version', '>= 5.0', false],
  ['6.1.0-18-amd64', 'semver', '>= 5.0.0', true],
  ['1.0.0-beta.11', 'version', '> 1.0.0-beta.2', true],
  ['1.0.0-rc1', 'semver', '< 1.0.0', true],
  ['nonsense', 'version', '>= 0', false],
])('%s %s %s is %s', (value, operator, operand, expected) => {
  expect(meets(value, operator, operand)).toBe(expected);
});

test('a name that every object inherits is not set', () => {
  expect(meetsConstraint(nodeFacts('a'), { attribute: '${meta.constructor}', operator: 'is_set', value: '' })).toBe(
    false,
  );
});
