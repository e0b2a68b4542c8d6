import { chooseAllocation, chooseTask, jobFlag, taskFlag } from '../../client/allocations.ts';
import { connect } from '../../client/api.ts';
import { printRemoteFile, tailFlags } from '../../client/remote-file.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { refuseTogether, toggle } from '../../flags.ts';

export const command = defineCommand({
  summary: "Print a task's output",
  args: '<allocation> [task]',
  flags: {
    ...tailFlags,
    stderr: toggle('standard error instead of standard output'),
    stdout: toggle('standard output, which is the default'),
    job: jobFlag,
    task: taskFlag,
    ...serverFlags,
  },
  examples: ['roost alloc logs -f 3f2a91c0', 'roost alloc logs -stderr -tail -n 50 -job dns'],
  async run(flags, word, taskWord?: string): Promise<number> {
    refuseTogether({ '-n': flags.n, '-c': flags.c });
    refuseTogether({ '-stdout': flags.stdout, '-stderr': flags.stderr });
    refuseTogether({ '-task': flags.task, '[task]': taskWord });
    const api = await connect(flags);
    const allocation = await chooseAllocation(api, word, flags.job);
    const query = { task: chooseTask(allocation, flags.task ?? taskWord), type: flags.stderr ? 'stderr' : 'stdout' };
    await printRemoteFile(api, { path: `/client/fs/logs/${allocation.ID}`, query }, 'log', flags);
    return exitCodes.ok;
  },
});
