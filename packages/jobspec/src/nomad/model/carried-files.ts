import path from 'node:path';
import type { Group } from '@roost/shared/job';
import type { CarriedFile, Template, VariableFiles } from '@roost/shared/task-files';
import { nonEmpty, withoutUndefined } from '../../optional.ts';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';
import { limits } from './limits.ts';
import { readOwner, readPermissions } from './templates.ts';

export function readCarriedFiles(task: Block, templates: readonly Template[] = []): CarriedFile[] | undefined {
  const read = task.blocks('Files').map((block) => ({ block, file: readFile(block) }));
  const taken = new Set(templates.map(({ destination }) => tidy(destination)));
  const plainFiles = new Set(read.flatMap(({ file }) => (file.contentBase64 === undefined ? [] : tidy(file.path))));
  for (const { block, file } of read) {
    const own = tidy(file.path);
    const outer = foldersAround(own).find((folder) => plainFiles.has(folder));
    if (taken.has(own)) block.invalid('Path', 'is also that of a template or an earlier file.', 'Give each its own.');
    if (outer !== undefined) block.invalid('Path', `lies inside ${quote(outer)}, which is a file.`);
    taken.add(own);
  }
  return nonEmpty(read.map(({ file }) => file));
}

function readFile(block: Block): CarriedFile {
  const filePath = readInnerPath(block, 'Path', "the task's folder", 'local/app.conf');
  block.setTitle('file', filePath);
  const contentBase64 = readContent(block);
  const mode = readPermissions(block) ?? (contentBase64 === undefined ? 0o755 : 0o644);
  const file = { path: filePath, contentBase64, mode, uid: readOwner(block, 'Uid'), gid: readOwner(block, 'Gid') };
  block.finish();
  return withoutUndefined(file);
}

function readContent(block: Block): string | undefined {
  const [text = '', base64 = '', isFolder] = [block.text('Data'), block.text('DataBase64'), block.flag('Folder')];
  const given = [block.has('Data'), block.has('DataBase64'), isFolder].filter(Boolean).length;
  if (given !== 1) {
    const hint = 'Give exactly one of data, data_base64 and folder = true.';
    return block.invalid('Data', given === 0 ? 'is missing.' : 'is given in more than one way.', hint);
  }
  if (isFolder) return undefined;
  if (block.has('Data')) return Buffer.from(text).toString('base64');
  const digits = base64.replace(/\s/g, '');
  const canonical = Buffer.from(digits, 'base64').toString('base64');
  return canonical === digits ? canonical : block.expected('DataBase64', 'base64, with its "=" padding');
}

/** Every version of a job is stored whole, and every allocation of it is sent to an agent whole. */
export function checkCarriedSize(job: Block, groups: readonly Group[]): void {
  const files = groups.flatMap((group) => group.tasks).flatMap((task) => task.files ?? []);
  const sizeOf = (file: CarriedFile): number => Buffer.byteLength(file.contentBase64 ?? '', 'base64');
  if (files.reduce((sum, file) => sum + sizeOf(file), 0) <= limits.carriedBytes) return;
  const largest = files.reduce((most, file) => (sizeOf(file) > sizeOf(most) ? file : most));
  job.tooLarge(
    groups.flatMap((group, groupIndex) =>
      group.tasks.flatMap(({ files = [] }, taskIndex) =>
        files.includes(largest) ? ['TaskGroups', groupIndex, 'Tasks', taskIndex, 'Files', files.indexOf(largest)] : [],
      ),
    ),
    `its files are over the limit of ${limits.carriedBytes / 2 ** 20} MiB in all. The largest is ${quote(largest.path)}.`,
    'Keep large content in an image, an artifact or a volume.',
  );
}

export function readVariableFiles(task: Block): VariableFiles[] | undefined {
  return nonEmpty(task.blocks('VariableFiles').map(readVariableFolder));
}

function readVariableFolder(block: Block): VariableFiles {
  const variable = block.requiredText('Variable');
  block.setTitle('variable_files', variable);
  const paths = new Set<string>();
  const files = withoutUndefined({
    variable,
    folder: readInnerPath(block, 'Destination', "the task's folder", 'secrets/db'),
    items: nonEmpty(block.blocks('Items').map((item) => readItem(item, paths))),
    mode: readPermissions(block) ?? 0o644,
    uid: readOwner(block, 'Uid'),
    gid: readOwner(block, 'Gid'),
    isOptional: block.flag('Optional') ?? false,
  });
  block.finish();
  return files;
}

function readItem(block: Block, taken: Set<string>): NonNullable<VariableFiles['items']>[number] {
  const key = block.requiredText('Key');
  block.setTitle('item', key);
  const itemPath = readInnerPath(block, 'Path', 'destination', 'conf/app.yaml', key);
  if (taken.has(tidy(itemPath))) block.invalid('Path', 'is also that of an earlier item.', 'Give each its own.');
  taken.add(tidy(itemPath));
  const item = withoutUndefined({ key, path: itemPath, mode: readPermissions(block) });
  block.finish();
  return item;
}

function readInnerPath(block: Block, key: string, within: string, example: string, fallback?: string): string {
  const hint = `Write a relative path, such as "${example}".`;
  const written = block.text(key) ?? fallback ?? block.invalid(key, 'is missing.', hint) ?? '';
  if (Buffer.byteLength(written) > limits.pathLength) {
    return block.expected(key, `at most ${limits.pathLength} bytes long`) ?? '';
  }
  if (!isInnerPath(written) || written.startsWith('${NOMAD_'))
    block.invalid(key, `${quote(written)} does not lie inside ${within}.`, hint);
  return written;
}

/** It names something below the folder that it starts from. */
export function isInnerPath(written: string): boolean {
  return !written.startsWith('/') && !written.split('/').includes('..') && tidy(written) !== '.';
}

function tidy(written: string): string {
  return path.posix.join(written, '.');
}

function foldersAround(file: string): string[] {
  return [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index));
}
