import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { tarOf } from '@roost/control/install/tar-writer';
import { sha256Of } from '@roost/shared/sha256';
import { roostVersion } from '@roost/shared/version';
import { selfContained } from './distribution/contents.ts';
import { gather, ingredientOptions, runScript } from './distribution/ingredients.ts';

// Builds an archive of Roost with a Node inside, and prints its path. docs/install.md has the flags.
await runScript(async (scratch) => {
  const { values } = parseArgs({ options: { ...ingredientOptions, out: { type: 'string', default: 'release' } } });
  const { programFolder, node } = await gather(values, scratch);
  const top = `roost-${roostVersion}-linux-${node.arch}`;
  const archive = gzipSync(tarOf(await selfContained(top, programFolder, node)));
  const file = path.resolve(values.out, `${top}.tar.gz`);
  await mkdir(values.out, { recursive: true });
  await writeFile(file, archive);
  await writeFile(`${file}.sha256`, `${sha256Of(archive)}  ${path.basename(file)}\n`);
  console.log(file);
});
