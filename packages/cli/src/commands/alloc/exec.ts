import { RoostError } from '@roost/shared/errors';
import { chooseAllocation, chooseTask, jobFlag, taskFlag } from '../../client/allocations.ts';
import { connect } from '../../client/api.ts';
import { runRemotely } from '../../client/exec-session.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { text, toggle } from '../../flags.ts';

export const command = defineCommand({
  summary: 'Run a command in a running task',
  details:
    "Flags go before the allocation; the rest is the command's. The exit code is the command's, or 1 on an error.",
  args: '<allocation> <command...>',
  endsInCommand: true,
  flags: {
    i: toggle('pass on standard input, which is the default'),
    t: toggle('give it a terminal, which is the default when input and output are one'),
    e: text('character', 'at the start of a line and followed by ".", it disconnects; ~ by default, or "none"'),
    job: jobFlag,
    task: taskFlag,
    ...serverFlags,
  },
  examples: ['roost alloc exec 3f2a91c0 sh', 'roost alloc exec -job -task db wiki pg_dump wiki'],
  async run(flags, word, ...words): Promise<number> {
    const { i: hasInput = true, e: escapeKey = '~' } = flags;
    const tty = flags.t ?? Boolean(hasInput && process.stdin.isTTY && process.stdout.isTTY);
    if (tty && !hasInput) throw new RoostError('invalid', '-t needs input, so it cannot be used with -i=false.');
    if (!/^([ -~]|none)$/.test(escapeKey)) throw new RoostError('invalid', '-e takes one ASCII character, or "none".');
    const api = await connect(flags);
    const allocation = await chooseAllocation(api, word, flags.job);
    const query = { task: chooseTask(allocation, flags.task), tty, command: JSON.stringify(words) };
    const socket = await api.socket({ path: `/client/allocation/${allocation.ID}/exec`, query });
    return runRemotely(socket, { hasInput, hasTerminal: tty, escapeKey: escapeKey === 'none' ? undefined : escapeKey });
  },
});
