import { realpath } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import type { Bundle, Resource } from '@roost/jobspec/bundle';
import { isComposeFile } from '@roost/jobspec/compose/recognise';
import { checkTotalSize, readManifests } from '@roost/jobspec/kubernetes/read-manifests';
import { isHcl, isJobFile, type SealedFile, sealHcl } from '@roost/jobspec/pools/hcl-file';
import { type Notice, RoostError } from '@roost/shared/errors';
import { isClusterWide, type WireFile } from '@roost/shared/wire/apply';
import { shellWord } from '@roost/shared/words';
import { namespaceOf, type ServerFlags } from '../client/target.ts';
import { aliased, type FlagValues, pair, repeated, text, toggle } from '../flags.ts';
import { type Input, isFolder, readInput } from '../read-input.ts';
import { reportNotices } from '../terminal/problems.ts';
import { findFiles } from './find-files.ts';
import { type ProjectFlags, projectFlags } from './project-flags.ts';
import { type Project, readProjects } from './projects.ts';

export const fileFlags = {
  filename: aliased('f', repeated(text('path', 'a file, a folder, or - for standard input'))),
  recursive: aliased('R', toggle('read the folders inside a folder too')),
  var: repeated(pair('set a variable of an HCL file')),
  varFile: repeated(text('file', 'set the variables of HCL files from a file')),
  ...projectFlags,
};

export type FileFlags = FlagValues<typeof fileFlags> & ProjectFlags & ServerFlags;

export interface Manifests {
  readonly inputs: readonly SealedFile[];
  /** What `inputs` describe. */
  readonly bundle: Bundle;
  readonly projects: readonly Project[];
}

/** Reads what -f names and makes the server's checks here, where problems can be shown with their lines. */
export async function loadManifests(flags: FileFlags, read = readInput): Promise<Manifests> {
  if (!flags.filename) {
    throw new RoostError('invalid', 'Name the manifests with -f.', {
      hint: 'It takes a file, a folder, or - for standard input.',
    });
  }
  const named = await Promise.all(flags.filename.map((each) => findFiles(each, flags.recursive ?? false)));
  const variableFlags = Object.fromEntries(flags.var ?? []);
  const variableFiles = await Promise.all((flags.varFile ?? []).map(readInput));
  const variablePaths = new Set(flags.varFile?.map((file) => path.resolve(file)));
  const inputs: SealedFile[] = [];
  // By folder. The files that -f names itself merge into one project, under "".
  const composeFiles = new Map<string, Input[]>();
  let sizeBytes = 0;
  for (const { file, project, isBystander } of new Map(named.flat().map((each) => [each.file, each])).values()) {
    if (variablePaths.has(path.resolve(file))) continue;
    if (isBystander && !flags.filename.includes(file)) {
      reportNotices(await bystanderNotices(file));
      continue;
    }
    const input = await read(file);
    sizeBytes += Buffer.byteLength(input.text);
    checkTotalSize(sizeBytes, input.file);
    if (project !== undefined || isComposeFile(input.file, input.text)) {
      const key = flags.filename.includes(file) ? '' : (project ?? file);
      composeFiles.set(key, [...(composeFiles.get(key) ?? []), input]);
    } else if (!isHcl(input)) inputs.push(input);
    else if (!flags.filename.includes(file) && isJobFile(input)) reportNotices([leftOutNotice(file)]);
    else {
      const access = { baseDir: path.resolve(path.dirname(file)) };
      inputs.push(sealHcl(input, { variableFlags, variableFiles, env: process.env }, access));
    }
  }
  refuseUnusedVariables(inputs, flags);
  const projects = readProjects([...composeFiles.values()], flags, oneNamespaceOf(flags));
  if (inputs.length === 0 && projects.length > 0) return { inputs, bundle: { resources: [], notices: [] }, projects };
  return { ...checkManifests(inputs, flags), projects };
}

/** All that -f describes, in either format. It needs no server. */
export async function loadBundle(flags: FileFlags): Promise<Bundle> {
  return wholeBundleOf(await loadManifests(flags));
}

export function wholeBundleOf({ bundle, projects }: Manifests): Bundle {
  const bundles = [bundle, ...projects.map((project) => project.bundle)];
  return {
    resources: bundles.flatMap(({ resources }) => resources),
    notices: bundles.flatMap(({ notices }) => notices),
  };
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
  return { inputs, bundle, projects: [] };
}

export function oneNamespaceOf(flags: ServerFlags): string {
  const namespace = namespaceOf(flags, process.env) ?? 'default';
  if (namespace !== '*') return namespace;
  throw new RoostError('invalid', 'This acts in one namespace, not in all.', { hint: 'Name it with -n.' });
}

/** Names a folder or a project to the server, which remembers what came from it. Nothing unless -f is one of them. */
export async function setNameOf({ inputs, projects }: Manifests, flags: FileFlags): Promise<string | undefined> {
  const [folder, another] = flags.filename ?? [];
  const [project, anotherProject] = projects;
  const isOneFolder = folder !== undefined && another === undefined && (await isFolder(folder));
  // A folder that holds one project, and held two before, must still be known as that folder.
  const holdsProject =
    isOneFolder && path.resolve(folder) !== path.resolve(project?.request.files[0]?.file ?? '', '..');
  if (project && !anotherProject && inputs.length === 0 && !holdsProject) {
    return `compose:${project.bundle.projectName}#${oneNamespaceOf(flags)}`;
  }
  if (!isOneFolder) return undefined;
  // One folder applied to "staging" and to "live" makes two sets, or pruning one would remove the other.
  const namespace = oneNamespaceOf(flags);
  return `${os.hostname()}:${await realpath(folder)}${namespace === 'default' ? '' : `#${namespace}`}`;
}

/** Most are some service's config. One that Roost could run is not passed over in silence. */
async function bystanderNotices(file: string): Promise<Notice[]> {
  const text = (await readInput(file).catch(() => undefined))?.text ?? '';
  if (!isComposeFile(file, text) && !(/^apiVersion:/m.test(text) && /^kind:/m.test(text))) return [];
  return [
    { message: `${file} is left out, since its folder is a Compose project.`, hint: 'To apply it, name it with -f.' },
  ];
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
