import type { CommandSpec } from '../command.ts';

export const commands: [string, () => Promise<{ readonly command: CommandSpec }>][] = [];
export const groups: [string, string][] = [];
