import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatePages } from '../scripts/docs/pages.ts';

test('the generated pages say what the code does today', async () => {
  const stale = [...(await generatePages())]
    .filter(([name, text]) => readFileSync(new URL(`../docs/${name}`, import.meta.url), 'utf8') !== text)
    .map(([name]) => `docs/${name}`);
  expect(stale, 'These are out of date. Run: npm run docs').toEqual([]);
});
