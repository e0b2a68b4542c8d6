import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { reportError } from '@roost/cli/terminal/problems';
import { RoostError } from '@roost/shared/errors';
import { programEntry } from '@roost/shared/program-folder';
import { localNode, type NodeBuild, officialNode } from './node-build.ts';

/** The flags that the archive's script and the image's share. */
export const ingredientOptions = {
  arch: { type: 'string' },
  'node-version': { type: 'string' },
  mirror: { type: 'string' },
  node: { type: 'string' },
  program: { type: 'string' },
} as const;

type Chosen = { readonly [Key in keyof typeof ingredientOptions]?: string };

export interface Ingredients {
  readonly programFolder: string;
  readonly node: NodeBuild;
}

/** Runs a script with a scratch folder, and ends it with a message rather than a stack trace. */
export async function runScript(main: (scratch: string) => Promise<void>): Promise<void> {
  const scratch = await mkdtemp(path.join(os.tmpdir(), 'roost-build-'));
  try {
    await main(scratch);
  } catch (error) {
    reportError(error);
    process.exitCode = 1;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export async function gather(chosen: Chosen, scratch: string): Promise<Ingredients> {
  const node = await nodeFor(chosen, scratch);
  if (!node.files.has('LICENSE'))
    console.error('This Node has no licence file beside it. Add its notices before you pass it on.');
  const programFolder = chosen.program ?? (await build(path.join(scratch, 'program')));
  if (existsSync(path.join(programFolder, programEntry))) return { programFolder, node };
  throw new RoostError('invalid', `${programFolder} has no ${programEntry}.`, {
    hint: 'Give --program a folder such as dist.',
  });
}

async function nodeFor(chosen: Chosen, scratch: string): Promise<NodeBuild> {
  const { arch = process.arch, mirror = 'https://nodejs.org/dist', 'node-version': wanted = '24' } = chosen;
  if (arch !== 'x64' && arch !== 'arm64') throw new RoostError('invalid', `--arch takes x64 or arm64, not "${arch}".`);
  if (chosen.node === undefined) return officialNode(mirror, supported(wanted.replace(/^v/, '')), arch, scratch);
  if (chosen.mirror ?? chosen['node-version']) {
    throw new RoostError('invalid', '--node cannot be used together with --mirror or --node-version.');
  }
  const node = await localNode(chosen.node);
  supported(node.version);
  if (node.arch !== arch) throw new RoostError('invalid', `${chosen.node} is for ${node.arch}, not for ${arch}.`);
  return node;
}

function supported(version: string): string {
  if (/^(22|24)(\.\d+\.\d+)?$/.test(version)) return version;
  throw new RoostError('unsupported', `Roost is shipped with Node 22 or 24, not with ${version}.`);
}

async function build(folder: string): Promise<string> {
  await (await import('../bundle.ts')).bundle(folder);
  await (await import('../notices.ts')).writeNotices(folder);
  return folder;
}
