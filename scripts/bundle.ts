import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { roostVersion } from '@roost/shared/version';
import { type BuildOptions, build } from 'esbuild';
import { bundleWeb } from './bundle-web.ts';
import { packChunks, target } from './pack-chunks.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

/** dockerode loads these for image builds and ssh:// hosts. Roost uses neither. */
const unusedModules = ['ssh2', '@grpc/grpc-js', '@grpc/proto-loader', 'protobufjs', 'tar-fs', '@balena/dockerignore'];

const options = {
  absWorkingDir: root,
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target,
  alias: {
    ...Object.fromEntries(unusedModules.map((name) => [name, './scripts/empty-module.cjs'])),
    'readable-stream': 'node:stream',
    // The same code as ES modules. The CommonJS build would load whenever a module that mentions it does.
    yaml: './node_modules/yaml/browser/index.js',
  },
  define: { 'process.env.WS_NO_BUFFER_UTIL': '"1"', 'process.env.WS_NO_UTF_8_VALIDATE': '"1"' },
  logLevel: 'warning',
} satisfies BuildOptions;

/** These are costly to load and often not needed. As entry points, they get chunks of their own. */
const heavyLibraries = ['bcryptjs', 'croner', 're2js', 'yaml', './packages/cli/node_modules/string-width/index.js'];

/** Builds the whole product into `outDir`, and returns the path of the executable. */
export async function bundle(outDir: string): Promise<string> {
  const { outputFiles } = await build({
    ...options,
    entryPoints: { main: 'packages/cli/src/main.ts', ...Object.fromEntries(heavyLibraries.entries()) },
    outdir: outDir,
    write: false,
  });
  const executable = await prepare(outDir, 'commonjs');
  await packChunks(outputFiles, 'main.js', executable);
  await chmod(executable, 0o755);
  return executable;
}

/** Builds another program that is made of the product's parts, and returns its path. */
export async function bundleTool(outDir: string, entry: string): Promise<string> {
  const program = await prepare(outDir, 'module');
  await build({
    ...options,
    entryPoints: { roost: entry },
    outdir: outDir,
    chunkNames: 'chunks/[name]-[hash]',
    banner: {
      js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
    },
  });
  return program;
}

async function prepare(outDir: string, type: 'commonjs' | 'module'): Promise<string> {
  await rm(outDir, { recursive: true, force: true });
  await mkdir(outDir, { recursive: true });
  // Without this, Node would take the format from whichever package.json happens to lie above the folder.
  // It is also where the bundle reads its version.
  await writeFile(path.join(outDir, 'package.json'), `${JSON.stringify({ type, version: roostVersion })}\n`);
  await bundleWeb(root, path.join(outDir, 'ui'));
  return path.join(outDir, 'roost.js');
}
