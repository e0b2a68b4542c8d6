import { choice, type Flag } from '../flags.ts';

export type DryRun = 'client' | 'server' | undefined;

const modes = choice('mode', ['client', 'server', 'none', 'true', 'false'], '');

/** As in kubectl, it stands alone or takes a value after "=". */
export const dryRunFlag: Flag<DryRun> = {
  help: 'change nothing; needs no server, unless it is -dry-run=server',
  choices: ['client', 'server', 'none'],
  parse(text, name): DryRun {
    const mode = modes.parse(text, name, undefined);
    if (mode === 'none' || mode === 'false') return undefined;
    return mode === 'server' ? 'server' : 'client';
  },
};

export function dryRunSuffix(dryRun: DryRun): string {
  if (dryRun === undefined) return '';
  return dryRun === 'server' ? ' (server dry run)' : ' (dry run)';
}
