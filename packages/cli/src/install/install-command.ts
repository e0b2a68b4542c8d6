import { text as readAll } from 'node:stream/consumers';
import { RoostError } from '@roost/shared/errors';
import { programFolder } from '@roost/shared/program-folder';
import { type CommandSpec, defineCommand, exitCodes } from '../command.ts';
import type { Role } from '../config/config.ts';
import { type Flags, text, toggle } from '../flags.ts';
import { hostAt, refuseUnfitHost, rootFlag } from './host.ts';
import type { Daemon } from './install.ts';
import { keeping, keptAmong } from './kept-flags.ts';

interface Shape extends Pick<CommandSpec, 'summary' | 'examples'> {
  readonly role: Role;
  /** Those of the daemon's flags that a unit may hold. */
  readonly flags: Flags;
  readonly tokenHelp: string;
  loadDaemon(): Promise<Daemon>;
}

export function installCommand({ role, flags, summary, examples, tokenHelp, loadDaemon }: Shape): CommandSpec {
  return defineCommand({
    summary,
    details: `It takes the flags of "roost ${role}". Run it again to upgrade, or to change a flag: the others stay.`,
    flags: {
      ...keeping(flags),
      token: text('token', `${tokenHelp}, or - to read it from stdin; kept in a file that only root reads`),
      root: rootFlag,
      print: toggle('print the unit, and change nothing'),
    },
    examples,
    async run(values): Promise<number> {
      const host = hostAt(values.root);
      if (host.isLive && !values.print) refuseUnfitHost(`roost install ${role}`);
      const daemon = await loadDaemon();
      const given = values.token === '-' ? await readAll(process.stdin) : values.token;
      if (given?.trim() === '') throw new RoostError('invalid', '--token is empty.');
      const token = (given ?? process.env[daemon.tokenVariable])?.trim() || undefined;
      // The server's user must be able to read what root writes here.
      process.umask(0o022);
      const { install } = await import('./install.ts');
      await install(host, daemon, {
        flags: keptAmong(flags, values),
        token,
        programFolder: programFolder(),
        isOnlyPrinting: values.print ?? false,
      });
      return exitCodes.ok;
    },
  });
}
