import path from 'node:path';
import { quote } from '../../quote.ts';
import type { Block } from './block.ts';

const folders = new Map([
  ['${NOMAD_TASK_DIR}', 'local'],
  ['${NOMAD_SECRETS_DIR}', 'secrets'],
  ['${NOMAD_ALLOC_DIR}', '../alloc'],
]);

/** A path in the task's folder. The agent checks it again, once runtime names and symlinks are known. */
export function readTaskPath(block: Block, key: string): string | undefined {
  const written = block.text(key);
  if (written !== undefined && /^\.\.(\/|$)/.test(pathInAllocation(written))) {
    const hint = 'Use a path under local/, secrets/ or ${NOMAD_ALLOC_DIR}.';
    block.invalid(key, `${quote(written)} leads out of the allocation's folder.`, hint);
  }
  return written;
}

export function pathInAllocation(written: string): string {
  return path.posix.join(
    'task',
    written.replace(/^\$\{\w+\}/, (name) => folders.get(name) ?? name),
  );
}
