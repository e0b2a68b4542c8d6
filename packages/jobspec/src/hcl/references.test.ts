import { expect, test } from 'vitest';
import { parseHclExpression } from './parser.ts';
import { referencesOf } from './references.ts';

test.each([
  ['local.a.b + local["c"]', ['local.a', 'local.c']],
  ['local[var.key]', ['local', 'var.key']],
  ['[for local in local.a : local.b if var.c]', ['local.a', 'var.c']],
  ['"%{ for k, v in local.a }${k}${v}${local.b}%{ endfor }"', ['local.a', 'local.b']],
  ['{ name = f(-local.a)[*].x[local.b], (local.c) = var.d ? [1] : [] }', ['local.a', 'local.b', 'local.c', 'var.d']],
])('%s reads %j', (text, expected) => {
  const references = referencesOf(parseHclExpression(text, 'test.hcl'));
  expect(references.map(({ root, name }) => (name ? `${root}.${name}` : root))).toEqual(expected);
});
