import { readFile } from 'node:fs/promises';
import { tarOf } from '@roost/control/install/tar-writer';
import { selfContained } from './contents.ts';
import type { NodeBuild } from './node-build.ts';

/** What `docker build -` reads: a tar of the Dockerfile and of the folder that it copies. */
export async function imageContext(programFolder: string, node: NodeBuild): Promise<Buffer> {
  const dockerfile = { path: 'Dockerfile', content: await readFile(new URL('Dockerfile', import.meta.url)) };
  return tarOf([dockerfile, ...(await selfContained('roost', programFolder, node))]);
}
