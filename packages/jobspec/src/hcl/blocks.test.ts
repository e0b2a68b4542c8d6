import { expect, test } from 'vitest';
import { failureOf, outline } from './testing/evaluation.ts';

const dynamic = (...lines: string[]) => `dynamic "port" {\n${lines.join('\n')}\n}\n`;

test('generated blocks keep their place among the others, and inner ones see the outer iterator', () => {
  const file = outline(`
    group "first" {}
    dynamic "group" {
      for_each = { b = 1, a = 2 }
      labels   = ["\${group.key}\${group.value}"]
      content {
        dynamic "task" {
          for_each = ["x", "y"]
          iterator = t
          content { name = "\${group.key}\${t.key}\${t.value}" }
        }
      }
    }
    group "last" {}`);
  expect(Object.entries(file)).toEqual([
    ['group first', [{}]],
    ['group a2', [{ task: [{ name: 'a0x' }, { name: 'a1y' }] }]],
    ['group b1', [{ task: [{ name: 'b0x' }, { name: 'b1y' }] }]],
    ['group last', [{}]],
  ]);
});

test('the key of an item of a set is the item, and an empty list generates nothing', () => {
  const content = 'content { key = port.key }';
  expect(outline(dynamic('for_each = var.s', content))).toEqual({ port: [{ key: 'a' }, { key: 'b' }] });
  expect(outline(dynamic('for_each = []', content))).toEqual({});
});

test.each([
  ['dynamic {}', 1, 'takes one label'],
  [dynamic('content {}'), 1, 'no for_each'],
  [dynamic('foreach = []', 'content {}'), 2, 'Did you mean "for_each"?'],
  [dynamic('for_each = null', 'content {}'), 2, 'but this is null'],
  [dynamic('for_each = []'), 1, 'no content'],
  [dynamic('for_each = []', 'contents {}'), 3, 'Did you mean "content"?'],
  [dynamic('for_each = []', 'content {}', 'content {}'), 4, 'already has'],
  [dynamic('for_each = []', 'content "a" {}'), 3, 'takes no labels'],
  [dynamic('for_each = []', 'iterator = "p"', 'content {}'), 3, 'without quotes'],
  [dynamic('for_each = [1]', 'labels = "a"', 'content {}'), 3, 'Expected a list'],
])('explains what is wrong with %j', (text, line, words) => {
  const { message, hint, place } = failureOf(() => outline(text));
  expect(`${message} ${hint}`).toContain(words);
  expect(place.line).toBe(line);
});

test('dynamic blocks that multiply are refused', () => {
  let text = '';
  for (let level = 0; level < 30; level++) text = dynamic('for_each = [1, 2, 3]', `content {\n${text}}`);
  expect(failureOf(() => outline(text)).message).toContain('steps to evaluate');
});
