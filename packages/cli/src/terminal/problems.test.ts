import { expect, test } from 'vitest';
import { table } from './layout.ts';
import { render } from './output.ts';
import { describeProblem } from './problems.ts';

const shown = (problem) => render(describeProblem('Error: ', problem), { isTTY: false });

test('the marker sits under the spot, whatever tabs and wide characters come before it', () => {
  const place = { file: 'a.hcl', line: 12, column: 8, length: 3, sourceLine: '\t"日本" =bad' };
  expect(shown({ message: 'No.', place, hint: 'Fix it.' }).split('\n')).toEqual([
    'Error: No.',
    '  at a.hcl:12:8',
    '  12 |   "日本" =bad',
    '     |           ^^^',
    '  Fix it.',
    '',
  ]);
});

test('only the surroundings of a spot in a very long line are quoted', () => {
  const place = { file: 'a.json', line: 1, column: 5001, sourceLine: `${'a'.repeat(5000)}!${'b'.repeat(5000)}` };
  const [, , quoted, marker] = shown({ message: 'No.', place }).split('\n');
  expect(quoted.length).toBeLessThan(200);
  expect(marker.indexOf('^')).toBe(quoted.indexOf('!'));
});

test("a user's text can neither command the terminal nor forge a line", () => {
  expect(shown({ message: 'a\u001b[2J\u009b\u202e\nError: b' })).toBe('Error: a\\u001b[2J\\u009b\\u202e\n  Error: b\n');
  const rows = [
    ['a\nb', 1],
    ['c', 2],
  ];
  expect(render(table([], rows), { isTTY: false })).toBe('a\\nb  1\nc     2\n');
});
