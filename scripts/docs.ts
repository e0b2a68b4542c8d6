import { writeFile } from 'node:fs/promises';
import { generatePages } from './docs/pages.ts';

for (const [name, text] of await generatePages()) {
  await writeFile(new URL(`../docs/${name}`, import.meta.url), text);
  console.log(`Wrote docs/${name}`);
}
