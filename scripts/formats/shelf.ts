import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { checksumOf } from '@roost/shared/checksum';

/** By path. A folder's ends in a slash. */
export type Files = Record<string, string | Buffer>;

export const shelf = 'test/fixtures/formats';
/** What stands in the fixtures for the folder that they were recorded in, for Node, and for a server's address. */
export const placeholders = { folder: '/fixture', node: '/usr/bin/node', url: 'https://server.invalid' };
const noBoot = '00000000-0000-0000-0000-000000000000';

export function filesIn(folder: string, under: string, wanted = /./): Files {
  const files: Files = {};
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const place = path.join(folder, name);
    if (!wanted.test(name) || ['lock', 'address'].includes(name)) continue;
    const stats = statSync(place);
    if (stats.isFile()) files[path.join(under, name)] = readFileSync(place, 'utf8');
    else if (stats.isDirectory() && readdirSync(place, { withFileTypes: true }).every((each) => each.isSocket()))
      files[`${path.join(under, name)}/`] = '';
  }
  return files;
}

/** Throws if anything of this machine is left. The store is kept exactly as written, since it has checksums. */
export function anonymize(files: Files, siteFolder: string): Files {
  const bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  const addresses = Object.values(os.networkInterfaces()).flatMap((each = []) =>
    each.filter(({ internal }) => !internal),
  );
  const traces = [
    siteFolder,
    process.cwd(),
    bootId,
    `"${os.hostname()}"`,
    os.release(),
    ...addresses.map(({ address }) => address),
  ];
  const clean = (name: string, content: string | Buffer): string | Buffer => {
    if (typeof content !== 'string' || name.includes('store/')) return content;
    const notice = name.endsWith('key.pem') ? 'This key is public, and for tests only.\n' : '';
    const text = content.replaceAll(siteFolder, placeholders.folder).replaceAll(bootId, noBoot);
    const cleaned = text
      .replaceAll(process.execPath, placeholders.node)
      .replace(/https:\/\/127\.0\.0\.1:\d+/g, placeholders.url)
      .replace(/"(place|boot)":"\w{32}"/g, '"$1":"fixture"');
    return notice + (cleaned === content ? content : withChecksumRenewed(cleaned));
  };
  const entries = Object.entries(files).map(([name, content]) => [name, clean(name, content)] as const);
  for (const [name, content] of entries) {
    const text = String(typeof content !== 'string' && content[0] === 0x1f ? gunzipSync(content) : content);
    const streamed = [...text.matchAll(/"base64":"([^"]*)"/g)].map(([, base64 = '']) => atob(base64)).join('');
    const trace = traces.find((each) => (text + streamed).includes(each));
    if (trace) throw new Error(`${name} would give away ${trace}. Nothing was recorded.`);
  }
  return Object.fromEntries(entries);
}

/** An agent's file has the checksum of its `content`, and membership.json that of its other fields. */
function withChecksumRenewed(text: string): string {
  if (!/^\{\s*"format": ?\d+,\s*"checksum"/.test(text)) return text;
  const { format: _, checksum, ...rest } = JSON.parse(text);
  return text.replace(checksum, checksumOf(JSON.stringify(rest.content ?? rest)));
}

export function isShelved(name: string): boolean {
  return existsSync(path.join(shelf, name));
}

/** Git keeps no empty folders, so they are listed in a file. */
export function shelve(name: string, files: Files): void {
  const empty = Object.keys(files).filter((file) => file.endsWith('/'));
  const listed = empty.length > 0 ? { ...files, 'empty-folders.txt': `${empty.join('\n')}\n` } : files;
  rmSync(path.join(shelf, name), { recursive: true, force: true });
  for (const [file, content] of Object.entries(listed)) {
    if (file.endsWith('/')) continue;
    mkdirSync(path.dirname(path.join(shelf, name, file)), { recursive: true });
    writeFileSync(path.join(shelf, name, file), content);
  }
}
