import type { CommandSpec } from '../command.ts';

export const commands: [string, () => Promise<{ readonly command: CommandSpec }>][] = [
  ['namespace apply', () => import('../commands/namespace/apply.ts')],
  ['namespace list', () => import('../commands/namespace/list.ts')],
  ['namespace status', () => import('../commands/namespace/status.ts')],
  ['namespace delete', () => import('../commands/namespace/delete.ts')],
  ['var put', () => import('../commands/var/put.ts')],
  ['var get', () => import('../commands/var/get.ts')],
  ['var list', () => import('../commands/var/list.ts')],
  ['var purge', () => import('../commands/var/purge.ts')],
];
export const groups: [string, string][] = [
  ['namespace', 'Keep sets of jobs apart'],
  ['var', 'Store settings and secrets, encrypted'],
];
export const shortcuts: [string, string][] = [];
