import { expect, test } from 'vitest';
import { editManifest, manifestData } from './manifest.ts';

const sourceOf = (text: string) => ({ format: 'kubernetes', text, variableFlags: {}, variables: '' }) as const;

test('an edit keeps comments and order', () => {
  const { text } = editManifest(sourceOf('# Shop\nspec:\n  replicas: 2 # busy\n  paused: true\n'), [
    [['spec', 'replicas'], 5],
    [['spec', 'paused'], undefined],
  ]);
  expect(text).toBe('# Shop\nspec:\n  replicas: 5 # busy\n');
});

test.each([
  ['an empty parent', 'a:\nb: 1', { a: { x: 2 }, b: 1 }],
  ['an anchor that another field shares', 'a: &s { x: 1 }\nb: *s', { a: { x: 2 }, b: { x: 1 } }],
  ['an alias', 'b: &s { x: 1 }\na: *s', { a: { x: 2 }, b: { x: 1 } }],
  ['a merge', 'b: &s { a: { x: 1, y: 1 } }\n<<: *s', { a: { x: 2, y: 1 }, b: { a: { x: 1, y: 1 } } }],
])('an edit through %s changes that field alone', (_, text, expected) => {
  expect(manifestData(editManifest(sourceOf(text), [[['a', 'x'], 2]]))).toEqual(expected);
});

test('an edit leaves file modes and YAML 1.1 switches with their meaning', () => {
  const edited = editManifest(sourceOf('defaultMode: 0400\nreadOnly: yes\nport: 1_000\nnote: "on"\nimage: a\n'), [
    [['image'], 'b'],
    [['cause'], 'no'],
  ]);
  expect(edited.text).toBe('defaultMode: 0400\nreadOnly: true\nport: 1000\nnote: "on"\nimage: b\ncause: "no"\n');
  expect(manifestData(sourceOf('defaultMode: 0644\nreadOnly: yes'))).toEqual({ defaultMode: 0o644, readOnly: true });
});
