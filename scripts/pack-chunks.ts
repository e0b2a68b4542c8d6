import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type OutputFile, transform } from 'esbuild';

export const target = 'node20.19';

/**
 * Writes esbuild's ES modules as one file of CommonJS chunks, and an executable that runs `entry` from it. Node's own
 * loader would read and link every static import before the first line runs, which is half the time of a CLI call.
 */
export async function packChunks(chunks: readonly OutputFile[], entry: string, executable: string): Promise<void> {
  const sorted = chunks.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  const converted = await Promise.all(sorted.map(async (chunk) => [chunk.path, await commonJsOf(chunk.text)] as const));
  const places: Record<string, [offset: number, bytes: number]> = {};
  let offset = 0;
  for (const [file, code] of converted) {
    places[path.basename(file)] = [offset, code.length];
    offset += code.length;
  }
  await writeFile(path.join(path.dirname(executable), 'chunks.pack'), Buffer.concat(converted.map(([, code]) => code)));
  // A thread, or a test, loads it for its chunks. Only the main module runs the program by itself.
  const start = `module.exports = { loadChunk, run: () => loadChunk(${JSON.stringify(entry)}).run() };
    if (require.main === module) module.exports.run();`;
  await build({
    stdin: {
      contents: `const { loadChunk } = require('./chunk-loader.ts'); ${start}`,
      resolveDir: fileURLToPath(new URL('.', import.meta.url)),
    },
    outfile: executable,
    bundle: true,
    minify: true,
    platform: 'node',
    target,
    define: { chunkPlaces: JSON.stringify(places) },
    banner: { js: '#!/usr/bin/env node' },
  });
}

async function commonJsOf(text: string): Promise<Buffer> {
  const marked = text
    .replaceAll(/\bimport\("\.\/([\w-]+\.js)"\)/g, 'import("now:$1")')
    // These only fix the order in which chunks run.
    .replaceAll(/\bimport"\.\/[\w-]+\.js";/g, '')
    .replaceAll('import.meta.url', 'chunkUrl()');
  const { code } = await transform(marked, {
    format: 'cjs',
    minify: true,
    target,
    supported: { 'dynamic-import': false },
    banner: '"use strict";',
  });
  return Buffer.from(code);
}
