import { expect, test } from 'vitest';
import { printable, tailOf } from './log-text.ts';

test.each([
  ['\x1b[1;31mred\x1b[0m\tplain', 'red\tplain'],
  ['\x1b]0;title\x07after', 'after'],
  ['one\r\ntwo\r\r\n', 'one\ntwo\n'],
  ['10%\r20%\n', '10%\n20%\n'],
  ['a\0b\x07\x1bc', 'a␀b␇␛c'],
  ['abc\u202edef\x9b', 'abc\ufffddef\ufffd'],
  ['<b>é🐔</b>', '<b>é🐔</b>'],
])('a log of %j is shown as %j', (raw, shown) => {
  expect(printable(raw)).toBe(shown);
});

test('a long log keeps its end, from the start of a line', () => {
  expect(tailOf('abc\n'.repeat(100), 42)).toBe('abc\n'.repeat(10));
  expect(tailOf(`${'x'.repeat(100)}\n`, 40)).toBe(`${'x'.repeat(39)}\n`);
});
