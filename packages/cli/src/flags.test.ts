import { expect, test } from 'vitest';
import { count, normalizeFlags, pair, text, toggle } from './flags.ts';

const flags = { detach: toggle(''), checkIndex: count('index', ''), token: text('token', ''), f: toggle('') };

test.each([
  ['-detach job.hcl', '--detach=true job.hcl'],
  ['job.hcl --detach', 'job.hcl --detach=true'],
  ['-detach=false -f', '--detach=false --f=true'],
  ['-check-index 7 -', '--check-index=7 -'],
  ['-token -detach', '--token=-detach'],
  ['-token=a=b', '--token=a=b'],
  ['-- -detach', '-- -detach'],
  ['job.hcl -h', '--help'],
])('%s is read as %s', (typed, expected) => {
  expect(normalizeFlags(typed.split(' '), flags, 'roost run').join(' ')).toBe(expected);
});

test('an unknown flag gets the nearest one, and its value is not repeated', () => {
  expect(() => normalizeFlags(['-tokn=hunter2'], flags, 'roost run')).toThrow(
    expect.objectContaining({ message: '"roost run" has no flag -tokn.', hint: 'Did you mean "-token"?' }),
  );
  expect(() => normalizeFlags(['-constructor'], flags, 'roost run')).toThrow('has no flag -constructor');
});

test('a missing or malformed value is refused', () => {
  expect(() => normalizeFlags(['-token'], flags, 'roost run')).toThrow('-token needs a value');
  for (const value of ['', '-1', '1.5', '0x10', '65536']) {
    expect(() => count('port', '', 65_535).parse(value, '--port', undefined)).toThrow('from 0 to 65535');
  }
  expect(() => flags.detach.parse('no', '--detach', undefined)).toThrow('true or false');
  expect(() => pair('').parse('=x', '--meta', undefined)).toThrow('name=value');
  expect(pair('').parse('a=b=c', '--meta', undefined)).toEqual(['a', 'b=c']);
});
