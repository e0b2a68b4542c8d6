import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';

const rewrite = (change: (bytes: Buffer, at: number) => Buffer) => (file: string, share: number) => {
  const bytes = readFileSync(file);
  writeFileSync(file, change(bytes, Math.floor(bytes.length * share)));
};

/** What can happen to a file. `share`, from 0 to below 1, says where in it. */
export const damages: Record<string, (file: string, share: number) => void> = {
  emptied: rewrite(() => Buffer.alloc(0)),
  'cut short': rewrite((bytes, at) => bytes.subarray(0, at)),
  'zeroed to its end': rewrite((bytes, at) => bytes.fill(0, at)),
  'zeroed inside': rewrite((bytes, at) => bytes.fill(0, at, Math.min(at + 16, bytes.length))),
  'bit-flipped': rewrite((bytes, at) => bytes.fill(bytes[at] ^ (1 << (at % 3)), at, Math.min(at + 1, bytes.length))),
  missing: (file) => rmSync(file),
  'a folder': (file) => {
    rmSync(file);
    mkdirSync(file);
  },
};

/** Every file under a folder, by its relative path. */
export function filesIn(folder: string): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
  return Object.fromEntries(files.map((file) => [path.relative(folder, file), readFileSync(file, 'latin1')]));
}
