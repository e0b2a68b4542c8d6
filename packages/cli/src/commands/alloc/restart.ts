import { shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findAllocation } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { refuseTogether, text, toggle } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: "Restart an allocation's running tasks, where they are",
  args: '<allocation> [task]',
  flags: {
    allTasks: toggle('also run the tasks that have finished, such as prestart ones'),
    task: text('name', 'only this task'),
    ...serverFlags,
  },
  examples: ['roost alloc restart 3f2a91c0', 'roost alloc restart -all-tasks 3f2a91c0'],
  async run(flags, word, taskWord?: string): Promise<number> {
    refuseTogether({ '-task': flags.task, '[task]': taskWord, '-all-tasks': flags.allTasks });
    const api = await connect(flags);
    const { ID, Name, NodeName } = await findAllocation(api, word);
    print([`Restarting ${Name} (${shortId(ID)}) on ${NodeName}.`]);
    await api.put(`/client/allocation/${ID}/restart`, { TaskName: flags.task ?? taskWord, AllTasks: flags.allTasks });
    return exitCodes.ok;
  },
});
