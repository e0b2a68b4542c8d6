import { existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

interface Locked {
  readonly version?: string;
  readonly license?: string;
  readonly dev?: boolean;
  readonly link?: boolean;
  readonly optional?: boolean;
}

/** Writes Roost's licence, and that of every package that it may bundle, into a bundle's folder. */
export async function writeNotices(outDir: string): Promise<void> {
  const lock: { packages: Record<string, Locked> } = JSON.parse(await read('package-lock.json'));
  const namesByText = new Map([[await read('LICENSE'), ['Roost']]]);
  for (const [folder, { version, license, dev, link, optional }] of Object.entries(lock.packages)) {
    // Optional packages are native addons, which are never bundled, and are installed only on some hosts.
    if (!folder.includes('node_modules/') || dev || link || optional) continue;
    const text = (await licenceTextIn(folder)) || (await declaredLicenceIn(folder, license));
    namesByText.set(text, [...(namesByText.get(text) ?? []), `${folder.replace(/.*node_modules\//, '')} ${version}`]);
  }
  const rule = '='.repeat(80);
  const sections = [...namesByText].map(([text, names]) => `${rule}\n${names.join('\n')}\n${rule}\n\n${text}\n`);
  await writeFile(path.join(outDir, 'LICENSES.txt'), sections.join('\n'));
}

async function licenceTextIn(folder: string): Promise<string> {
  const entries = existsSync(path.join(root, folder))
    ? await readdir(path.join(root, folder), { withFileTypes: true })
    : [];
  const names = entries.filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name));
  const texts = await Promise.all(names.map(({ name }) => read(`${folder}/${name}`)));
  return texts.sort().join('\n\n');
}

/** Some packages have the text only in their README, and some only name their licence. */
async function declaredLicenceIn(folder: string, license: string | undefined): Promise<string> {
  const readme = await read(`${folder}/README.md`).catch(() => '');
  const [, inReadme] = /^#* *licen[cs]e\s*\n(.*copyright.*)/ims.exec(readme) ?? [];
  if (inReadme) return inReadme.trim();
  if (!license) throw new Error(`${folder} states no licence, so it cannot be shipped.`);
  const { author } = JSON.parse(await read(`${folder}/package.json`));
  return `Licensed under ${license}${author ? ` by ${author.name ?? author}` : ''}. The package has no licence file.`;
}

async function read(file: string): Promise<string> {
  return (await readFile(path.join(root, file), 'utf8')).replaceAll('\r\n', '\n').trim();
}
