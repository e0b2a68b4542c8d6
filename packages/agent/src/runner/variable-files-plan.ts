import path from 'node:path';
import type { Assignment } from '@roost/shared/allocation';
import { ownValue } from '@roost/shared/data';
import { binaryItemSuffix, type VariableFiles } from '@roost/shared/task-files';
import type { FileTraits } from './confined-files.ts';
import { describeMissing, itemsAt } from './env-sources.ts';

export interface VariableFilesPlan {
  /** They exist even with no file in them. */
  readonly folders: readonly string[];
  readonly files: readonly ItemFile[];
  /** The first thing that is needed and not there. Completes a sentence that begins with the task's name. */
  readonly lack: string | undefined;
}

export interface ItemFile extends FileTraits {
  /** Relative to the task's folder. */
  readonly path: string;
  /** Absent for an optional key that the variable does not have. */
  readonly content: { readonly text: string; readonly encoding: 'utf8' | 'base64' } | undefined;
}

/** The files that a task's variables give it now. Of two with one path, the later wins. */
export function planVariableFiles(sources: readonly VariableFiles[], assignment: Assignment): VariableFilesPlan {
  const plans = sources.map((source) => planOne(source, assignment));
  const files = new Map<string, ItemFile>();
  for (const file of plans.flatMap((plan) => plan.files)) {
    if (file.content || !files.has(file.path)) files.set(file.path, file);
  }
  const folders = sources.map(({ folder }) => folder);
  return { folders, files: [...files.values()], lack: plans.find(({ lack }) => lack)?.lack };
}

function planOne(source: VariableFiles, assignment: Assignment): Omit<VariableFilesPlan, 'folders'> {
  const { variable, folder, uid, gid, isOptional } = source;
  const stored = itemsAt(variable, assignment);
  const keys = Object.keys(stored ?? {}).map(bareKeyOf);
  const unfit = source.items ? undefined : keys.find((key) => /^\.{0,2}$|[/\0]/.test(key));
  if (unfit !== undefined) {
    const lack = `cannot make a file of the key ${JSON.stringify(unfit)} in the variable "${variable}". Rename the key`;
    return { files: [], lack };
  }
  const items: NonNullable<VariableFiles['items']> = source.items ?? keys.map((key) => ({ key, path: key }));
  const missing = items.find(({ key }) => !contentOf(stored, key));
  if (!isOptional && (!stored || missing))
    return { files: [], lack: describeMissing(variable, missing?.key, assignment) };
  const files = items.map(({ key, path: name, mode = source.mode }) => ({
    path: path.join(folder, name),
    content: contentOf(stored, key),
    mode,
    uid,
    gid,
  }));
  return { files, lack: undefined };
}

function bareKeyOf(key: string): string {
  return key.endsWith(binaryItemSuffix) ? key.slice(0, -binaryItemSuffix.length) : key;
}

function contentOf(items: Readonly<Record<string, string>> | undefined, key: string): ItemFile['content'] {
  const [text, base64] = [key, key + binaryItemSuffix].map((name) => ownValue(items ?? {}, name));
  if (text !== undefined) return { text, encoding: 'utf8' };
  return base64 === undefined ? undefined : { text: base64, encoding: 'base64' };
}
