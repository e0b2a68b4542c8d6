import type { CommandSpec } from '../command.ts';

export const commands: [string, () => Promise<{ readonly command: CommandSpec }>][] = [
  ['operator snapshot save', () => import('../commands/operator/save-snapshot.ts')],
  ['operator snapshot restore', () => import('../commands/operator/restore-snapshot.ts')],
  ['operator snapshot inspect', () => import('../commands/operator/inspect-snapshot.ts')],
];
export const groups: [string, string][] = [['operator snapshot', "Back up and restore the cluster's state"]];
