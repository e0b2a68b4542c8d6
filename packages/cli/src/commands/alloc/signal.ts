import { shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findAllocation } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { refuseTogether, text } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: "Send a signal to an allocation's running tasks",
  args: '<allocation> [task]',
  flags: {
    s: text('signal', 'such as SIGHUP; SIGKILL by default'),
    task: text('name', 'only this task'),
    ...serverFlags,
  },
  examples: ['roost alloc signal -s SIGHUP 3f2a91c0 proxy'],
  async run(flags, word, taskWord?: string): Promise<number> {
    refuseTogether({ '-task': flags.task, '[task]': taskWord });
    const api = await connect(flags);
    const { ID, Name } = await findAllocation(api, word);
    const [Task, Signal] = [flags.task ?? taskWord, flags.s || 'SIGKILL'];
    await api.put(`/client/allocation/${ID}/signal`, { Task, Signal });
    print([`Sent ${Signal} to ${Task ? `the task ${JSON.stringify(Task)} of ` : ''}${Name} (${shortId(ID)}).`]);
    return exitCodes.ok;
  },
});
