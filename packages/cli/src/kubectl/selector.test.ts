import { expect, test } from 'vitest';
import { parseSelector } from './selector.ts';

test.each([
  ['tier=app', true],
  ['tier==app, env=test', false],
  ['tier!=data,env!=test', true],
  ['tier in (data, app),!env', true],
  ['tier notin (app)', false],
  ['constructor', false],
])('%s selects tier=app: %s', (text, expected) => {
  expect(parseSelector(text)({ tier: 'app' })).toBe(expected);
});

test('a selector that cannot be read is refused, rather than taken to match', () => {
  expect(() => parseSelector('tier in (app')).toThrow('is not a label selector');
});
