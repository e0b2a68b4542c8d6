import { openSync, readSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';

/** Where each chunk lies in the pack. `packChunks` fills it in. */
declare const chunkPlaces: Readonly<Record<string, readonly [offset: number, bytes: number]>>;

type Exports = Record<string | symbol, unknown>;

// It stays open, so that a daemon goes on loading its own version after an upgrade has replaced the files.
const pack = openSync(path.join(__dirname, 'chunks.pack'), 'r');
const loaded = new Map<string, Exports>();
const standIns = new Map<string, Exports>();

/** Gives a chunk's exports, running it if this is its first use. */
export function loadChunk(name: string): Exports {
  const known = loaded.get(name);
  if (known) return known;
  const place = chunkPlaces[name];
  if (!place) throw new Error(`The files in ${__dirname} have changed since this process started. Start it again.`);
  const source = Buffer.allocUnsafe(place[1]);
  readSync(pack, source, 0, source.length, place[0]);
  const filename = path.join(__dirname, 'chunks', name);
  const module = { exports: {} };
  const run = compileFunction(source.toString(), ['module', 'require', 'chunkUrl'], { filename });
  run(module, requireFromChunk, () => pathToFileURL(filename).href);
  const exports = { ...module.exports };
  loaded.set(name, exports);
  return exports;
}

function requireFromChunk(specifier: string): unknown {
  if (specifier.startsWith('now:')) return loadChunk(specifier.slice('now:'.length));
  if (specifier.startsWith('./')) return standInFor(specifier.slice('./'.length));
  return require(specifier.startsWith('file:') ? fileURLToPath(specifier) : specifier);
}

/** Importing a module does nothing, so a chunk can wait until an export is read. From then on those are plain fields. */
function standInFor(name: string): Exports {
  let standIn = loaded.get(name) ?? standIns.get(name);
  if (standIn) return standIn;
  const get = (_: object, key: string | symbol, self: Exports): unknown => {
    const exports = loadChunk(name);
    Object.setPrototypeOf(self, null);
    return Object.assign(self, exports)[key];
  };
  standIn = Object.create(new Proxy({}, { get })) as Exports;
  standIns.set(name, standIn);
  return standIn;
}
