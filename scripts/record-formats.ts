import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { bundle } from './bundle.ts';
import { currentFixtures, type FormatName } from './formats/current.ts';
import { record } from './formats/record.ts';
import { anonymize, isShelved, shelf, shelve } from './formats/shelf.ts';
import { Site } from './site/site.ts';

const { overwrite } = parseArgs({ options: { overwrite: { type: 'boolean' } } }).values;
const wanted = (Object.keys(currentFixtures) as FormatName[]).filter(
  (format) => overwrite || !isShelved(currentFixtures[format]),
);
if (wanted.length === 0) {
  console.error(`Every format has its fixture in ${shelf}. If none of them has been released, add --overwrite.`);
  process.exit(1);
}

const dist = mkdtempSync(path.join(os.tmpdir(), 'roost-formats-'));
const NODE_OPTIONS = `--import ${new URL('formats/anonymous.mjs', import.meta.url)}`;
const site = new Site(await bundle(dist), { NODE_OPTIONS, ROOST_MACHINE_ID: 'fixture' });
try {
  const recorded = await record(site);
  const fixtures = wanted.map((format) => [currentFixtures[format], anonymize(recorded[format], site.folder)] as const);
  for (const [name, files] of fixtures) {
    shelve(name, files);
    console.log(`Recorded ${path.join(shelf, name)}`);
  }
} catch (error) {
  for (const [name, { output }] of site.daemons) console.error(`${name}:\n${output.slice(-2000)}`);
  throw error;
} finally {
  await site.close();
  rmSync(dist, { recursive: true });
}
