import { expect, test } from 'vitest';
import { example } from './example.ts';
import { formatOf } from './format.ts';

test.each([
  ['hcl2', example],
  ['hcl2', ''],
  ['hcl2', '// kind: Pod\njob "a" {\n  data = <<E\nkind: Pod\nE\n}'],
  ['json', '\ufeff{"Job": {"ID": "a"}}'],
  ['json', JSON.stringify({ ID: 'a', Meta: { manifest: '{"apiVersion": "v1"}' } })],
  ['kubernetes', '{"apiVersion": "v1", "kind": "ConfigMap"}'],
  ['kubernetes', '# web\r\n\r\napiVersion: apps/v1\r\nkind: Deployment'],
  ['kubernetes', '---\nkind: Service'],
  ['compose', 'name: blog\nservices:\n  web:\n    image: nginx'],
])('%s is told from %j', (format, text) => {
  expect(formatOf(text)).toBe(format);
});
