import { chmod, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundleWeb } from './bundle-web.ts';

const root = fileURLToPath(new URL('..', import.meta.url));

/** dockerode loads these for image builds and ssh:// hosts. Roost uses neither. */
const unusedModules = ['ssh2', '@grpc/grpc-js', '@grpc/proto-loader', 'protobufjs', 'tar-fs', '@balena/dockerignore'];

/** Builds the whole product, or another program made of its parts, into `outDir`, and returns the path of the executable. */
export async function bundle(outDir: string, entry = 'packages/cli/src/main.ts'): Promise<string> {
  await rm(outDir, { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: { roost: entry },
    outdir: outDir,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    alias: Object.fromEntries(unusedModules.map((name) => [name, './scripts/empty-module.cjs'])),
    define: { 'process.env.WS_NO_BUFFER_UTIL': '"1"', 'process.env.WS_NO_UTF_8_VALIDATE': '"1"' },
    banner: {
      js: "import{createRequire as __requireFrom}from'node:module';const require=__requireFrom(import.meta.url);",
    },
    logLevel: 'warning',
  });
  await bundleWeb(root, path.join(outDir, 'ui'));
  const executable = path.join(outDir, 'roost.js');
  // Without this, Node would take the format from whichever package.json happens to lie above the folder.
  await writeFile(path.join(outDir, 'package.json'), '{ "type": "module" }\n');
  await chmod(executable, 0o755);
  return executable;
}
