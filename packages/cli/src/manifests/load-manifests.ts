import { readdir, realpath, stat } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Bundle, Resource } from '@roost/jobspec/bundle';
import { checkTotalSize, readManifests } from '@roost/jobspec/kubernetes/read-manifests';
import { isHcl, isJobFile, type SealedFile, sealHcl } from '@roost/jobspec/pools/hcl-file';
import { messageOf, type Notice, RoostError } from '@roost/shared/errors';
import { isClusterWide, type WireFile } from '@roost/shared/wire/apply';
import { shellWord } from '@roost/shared/words';
import { namespaceOf, type ServerFlags } from '../client/target.ts';
import { aliased, type FlagValues, pair, repeated, text, toggle } from '../flags.ts';
import { readInput } from '../read-input.ts';
import { reportNotices } from '../terminal/problems.ts';

export const fileFlags = {
  filename: aliased('f', repeated(text('path', 'a file, a folder, or - for standard input'))),
  recursive: aliased('R', toggle('read the folders inside a folder too')),
  var: repeated(pair('set a variable of an HCL file')),
  varFile: repeated(text('file', 'set the variables of HCL files from a file')),
  envFile: repeated(text('file', "take a Compose file's variables from here, in place of .env")),
  profile: repeated(text('name', 'also run the Compose services of this profile')),
  projectName: aliased('p', text('name', "name a Compose project, in place of its folder's name")),
};

export type FileFlags = FlagValues<typeof fileFlags> & ServerFlags;

export interface Manifests {
  readonly inputs: readonly SealedFile[];
  readonly bundle: Bundle;
}

/** Reads what -f names and makes the server's checks here, where problems can be shown with their lines. */
export async function loadManifests(flags: FileFlags): Promise<Manifests> {
  if (!flags.filename) {
    throw new RoostError('invalid', 'Name the manifests with -f.', {
      hint: 'It takes a file, a folder, or - for standard input.',
    });
  }
  const named = await Promise.all(flags.filename.map((each) => filesAt(each, flags.recursive ?? false)));
  const variableFlags = Object.fromEntries(flags.var ?? []);
  const variableFiles = await Promise.all((flags.varFile ?? []).map(readInput));
  const variablePaths = new Set(flags.varFile?.map((file) => path.resolve(file)));
  const inputs: SealedFile[] = [];
  let sizeBytes = 0;
  for (const file of new Set(named.flat())) {
    if (variablePaths.has(path.resolve(file))) continue;
    const input = await readInput(file);
    sizeBytes += Buffer.byteLength(input.text);
    checkTotalSize(sizeBytes);
    if (!isHcl(input)) inputs.push(input);
    else if (!flags.filename.includes(file) && isJobFile(input)) reportNotices([leftOutNotice(file)]);
    else {
      const access = { baseDir: path.resolve(path.dirname(file)) };
      inputs.push(sealHcl(input, { variableFlags, variableFiles, env: process.env }, access));
    }
  }
  refuseUnusedVariables(inputs, flags);
  return checkManifests(inputs, flags);
}

/** The `Files` of a request. */
export function wireFilesOf({ inputs }: Manifests): WireFile[] {
  const wire = ({ file, text: Text }: SealedFile): WireFile => ({ Name: file, Text });
  return inputs.map((input) => ({
    ...wire(input),
    VariableFlags: input.variableFlags,
    VariableFiles: input.variableFiles?.map(wire),
    Reads: input.reads,
  }));
}

export function checkManifests(inputs: readonly SealedFile[], flags: ServerFlags): Manifests {
  const bundle = readManifests(inputs, { namespace: oneNamespaceOf(flags) });
  if (flags.namespace) refuseOtherNamespaces(bundle.resources, flags.namespace);
  return { inputs, bundle };
}

export function oneNamespaceOf(flags: ServerFlags): string {
  const namespace = namespaceOf(flags, process.env) ?? 'default';
  if (namespace !== '*') return namespace;
  throw new RoostError('invalid', 'This acts in one namespace, not in all.', { hint: 'Name it with -n.' });
}

/** Names a folder to the server, which remembers what came from it. Nothing unless -f is one folder. */
export async function setNameOf(flags: FileFlags): Promise<string | undefined> {
  const [folder, another] = flags.filename ?? [];
  if (folder === undefined || another !== undefined || !(await isFolder(folder))) return undefined;
  // One folder applied to "staging" and to "live" makes two sets, or pruning one would remove the other.
  const namespace = oneNamespaceOf(flags);
  return `${os.hostname()}:${await realpath(folder)}${namespace === 'default' ? '' : `#${namespace}`}`;
}

function leftOutNotice(file: string): Notice {
  return {
    message: `${file} is a Nomad job file, so it is left out.`,
    hint: `Run it with: roost job run ${shellWord(file)}`,
  };
}

function refuseUnusedVariables(inputs: readonly SealedFile[], flags: FileFlags): void {
  const unused = flags.var?.find(([name]) => !inputs.some((input) => Object.hasOwn(input.variableFlags ?? {}, name)));
  if (unused) {
    throw new RoostError('invalid', `No file declares the variable ${JSON.stringify(unused[0])}, which -var sets.`, {
      hint: 'Check its spelling, or add a variable block for it.',
    });
  }
  if (flags.varFile && !inputs.some(isHcl)) reportNotices([{ message: 'No file is HCL, so -var-file has no effect.' }]);
}

async function filesAt(given: string, isRecursive: boolean): Promise<string[]> {
  if (!(await isFolder(given))) return [given];
  const files = await filesIn(given, isRecursive);
  if (files.length > 0) return files;
  throw new RoostError('invalid', `There is no .yaml, .yml, .json or .hcl file in ${given}.`, {
    hint: isRecursive ? undefined : 'To read the folders inside it, add -R.',
  });
}

/** Leaves out hidden names, such as .git and editors' backups, and links to folders, which may loop. */
async function filesIn(folder: string, isRecursive: boolean): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((cause) => {
    throw new RoostError('invalid', `Cannot read ${folder}: ${messageOf(cause)}.`, { cause });
  });
  const files: string[] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.')) continue;
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(isRecursive ? await filesIn(file, true) : []));
    else if (/\.(ya?ml|json|hcl|nomad)$/i.test(entry.name)) files.push(file);
  }
  return files;
}

/** What cannot be looked at counts as a file, and reading it will say why. */
async function isFolder(given: string): Promise<boolean> {
  return given !== '-' && ((await stat(given).catch(() => undefined))?.isDirectory() ?? false);
}

function refuseOtherNamespaces(resources: readonly Resource[], namespace: string): void {
  const [first, ...others] = resources
    .filter(
      (resource) => resource.type !== 'namespace' && !isClusterWide(resource.kind) && resource.namespace !== namespace,
    )
    .map(({ kind, name, namespace: own, place }) => ({
      message: `${kind} "${name}" is in the namespace "${own}", but -n says ${JSON.stringify(namespace)}.`,
      hint: 'Leave out -n, or remove metadata.namespace from the file.',
      place,
    }));
  if (first) throw new RoostError('invalid', first.message, { ...first, others });
}

export async function loadBundle(flags: FileFlags): Promise<Bundle> {
  return (await loadManifests(flags)).bundle;
}
