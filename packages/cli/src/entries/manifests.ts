import type { CommandSpec } from '../command.ts';

export const commands: [string, () => Promise<{ readonly command: CommandSpec }>][] = [
  ['apply', () => import('../commands/apply.ts')],
  ['create', () => import('../commands/create.ts')],
  ['delete', () => import('../commands/delete.ts')],
];
export const groups: [string, string][] = [];
export const shortcuts: [string, string][] = [];
