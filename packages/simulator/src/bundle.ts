import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import type { PlantedBug } from './planted-bugs.ts';

const packages = fileURLToPath(new URL('../..', import.meta.url));
const source = path.join(packages, 'simulator/src');

/** Which imports, made from where, get which file of `edges` instead. */
const standIns: readonly (readonly [imported: RegExp, importer: RegExp, edge: string])[] = [
  [/^ws$/, /./, 'ws.ts'],
  [
    /^node:fs(\/promises)?$|\/durable-file(\.ts)?$/,
    /agent\/src\/(state\/|host\/(updates|host-orders))|shared\/src\/durable-json/,
    'files.ts',
  ],
  [/^\.\/(root-folder|shell)\.ts$/, /agent\/src\/host\/updates\/host\.ts$/, 'host-system.ts'],
];

/** Builds the simulator as one file, from the product's own source. Only the bundle has the bug, if one is given. */
export async function bundleSimulator(outfile: string, bug?: PlantedBug): Promise<void> {
  await build({
    entryPoints: [path.join(source, 'main.ts')],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    plugins: bug ? [edges, planting(bug)] : [edges],
    banner: {
      js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
    },
    logLevel: 'silent',
  });
}

const edges: Plugin = {
  name: 'edges',
  setup(bundler): void {
    for (const [filter, importers, edge] of standIns) {
      bundler.onResolve({ filter }, ({ importer }) =>
        importers.test(importer) ? { path: path.join(source, 'edges', edge) } : undefined,
      );
    }
  },
};

function planting({ name, file, sound, faulty }: PlantedBug): Plugin {
  return {
    name: 'planted bug',
    setup(bundler): void {
      let isPlanted = false;
      bundler.onLoad({ filter: new RegExp(`/${file}$`) }, async (loaded) => {
        const pieces = (await readFile(loaded.path, 'utf8')).split(sound);
        isPlanted = pieces.length === 2;
        return { contents: pieces.join(faulty), loader: 'ts' };
      });
      const text = `The bug "${name}" no longer applies: ${file} must have \`${sound}\` once. Amend planted-bugs.ts.`;
      bundler.onEnd(({ errors }) => ({ errors: isPlanted || errors.length > 0 ? [] : [{ text }] }));
    },
  };
}
