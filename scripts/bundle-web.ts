import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { build } from 'esbuild';

const entry = 'packages/web/src/main.tsx';
const icon = 'packages/web/src/shell/icon.svg';

/** Builds the web UI into `outDir`: index.html, and assets/ with files that are gzipped and named by their content. */
export async function bundleWeb(root: string, outDir: string): Promise<void> {
  const assets = path.join(outDir, 'assets');
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry, icon],
    outdir: assets,
    entryNames: '[name]-[hash]',
    chunkNames: '[name]-[hash]',
    loader: { '.svg': 'copy' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: ['es2022', 'chrome116', 'firefox124', 'safari17.4'],
    write: false,
    metafile: true,
    logLevel: 'warning',
  });
  const outputs = Object.entries(metafile.outputs);
  const [script = '', main] = outputs.find(([, { entryPoint }]) => entryPoint === entry) ?? [];
  const [iconFile = ''] = outputs.find(([file]) => file.endsWith('.svg')) ?? [];
  const styles = path.basename(main?.cssBundle ?? '');
  const urlOf = (file: string): string => `/ui/assets/${path.basename(file)}`;
  const links = [
    `<link rel="icon" href="${urlOf(iconFile)}">`,
    `<link rel="stylesheet" href="${urlOf(styles)}">`,
    ...(main?.imports ?? [])
      .filter(({ kind }) => kind === 'import-statement')
      .map((chunk) => `<link rel="modulepreload" href="${urlOf(chunk.path)}">`),
    `<script type="module" src="${urlOf(script)}"></script>`,
  ];

  await mkdir(assets, { recursive: true });
  const page = await readFile(path.join(root, 'packages/web/src/index.html'), 'utf8');
  await writeFile(path.join(outDir, 'index.html'), page.replace('<!-- assets -->', links.join('')));
  // The entry's stylesheet already has the rules of every view that is loaded later.
  const used = outputFiles.filter((file) => !file.path.endsWith('.css') || path.basename(file.path) === styles);
  await Promise.all(used.map(async (file) => writeFile(`${file.path}.gz`, await promisify(gzip)(file.contents))));
}
