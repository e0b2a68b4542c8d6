import { expect, test } from 'vitest';
import { itemsOf, withLineEndsOf } from './rows.ts';

const rows = (...pairs: string[][]) => pairs.map(([key, value], id) => ({ id, key, value }));

test('no item that was typed is dropped', () => {
  const items = itemsOf(rows(['a', ''], ['', ''], ['__proto__', ' x ']));
  expect(JSON.stringify(items)).toBe('{"a":"","__proto__":" x "}');
  expect(() => itemsOf(rows(['a', '1'], ['a', '2']))).toThrow('Two items have the key “a”');
  expect(() => itemsOf(rows(['', '1']))).toThrow('A value has no key');
});

test('an edit keeps the line ends of a value', () => {
  expect(withLineEndsOf('a\r\nb\r\n', 'a\nc\n')).toBe('a\r\nc\r\n');
  expect(withLineEndsOf('a\nb', 'a\nc')).toBe('a\nc');
});
