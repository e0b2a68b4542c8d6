import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import { counted, shortId } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { findJob, jobArguments, jobRoute } from '../../client/find.ts';
import { replaceAllocation, restartAllocation } from '../../client/restarts.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { type Flag, refuseTogether, repeated, text, toggle } from '../../flags.ts';
import { inform, print } from '../../terminal/output.ts';
import { timeoutFlag } from '../../timeout-flag.ts';

const batchSizeFlag: Flag<(total: number) => number> = {
  valueName: 'n or n%',
  help: 'how many allocations restart at once; 1 by default',
  parse(word, name): (total: number) => number {
    const [, digits, percent] = /^([1-9]\d{0,8})(%?)$/.exec(word) ?? [];
    if (digits) return (total) => (percent ? Math.ceil((total * Number(digits)) / 100) : Number(digits));
    throw new RoostError(
      'invalid',
      `${name} takes a number above 0 or a share such as 25%, not ${JSON.stringify(word)}.`,
    );
  },
};

export const command = defineCommand({
  summary: "Restart a job's allocations in batches, each once the one before is healthy",
  details: 'It stops at the first batch that fails, and leaves the rest running.',
  args: '<job>',
  flags: {
    batchSize: batchSizeFlag,
    batchWait: { ...timeoutFlag, help: 'wait this much longer between batches' },
    group: repeated(text('name', 'only this group')),
    task: repeated(text('name', 'only this task')),
    allTasks: toggle('also run the tasks that have finished, such as prestart ones'),
    reschedule: toggle('replace each allocation with a new one, which may be on another node'),
    timeout: {
      ...timeoutFlag,
      help: "how long a batch may take to be healthy; the group's healthy_deadline by default",
    },
    yes: toggle("accepted for scripts written for Nomad's CLI: nothing is asked"),
    ...serverFlags,
  },
  examples: ['roost job restart web', 'roost job restart -batch-size 25% -group api -reschedule web'],
  async run(flags, word): Promise<number> {
    refuseTogether({ '-task': flags.task, '-all-tasks': flags.allTasks, '-reschedule': flags.reschedule });
    const api = await connect(flags);
    const job = await findJob(api, word);
    const all = await api.get<WireAllocationStub[]>(jobRoute(job, '/allocations'));
    const wanted = all.filter(
      (each) => each.DesiredStatus === 'run' && ['running', 'unknown'].includes(each.ClientStatus),
    );
    const inGroups = having('group', flags.group, wanted, ({ TaskGroup }) => [TaskGroup]);
    const chosen = having('task', flags.task, inGroups, ({ TaskStates }) => Object.keys(TaskStates));
    for (const each of chosen)
      if (each.ClientStatus !== 'running') inform([`Skipping ${nameOf(each)}: its node is down.`]);
    const running = chosen.filter(({ ClientStatus }) => ClientStatus === 'running').toReversed();
    const seeJob = `See where it stands: roost job status ${jobArguments(job)}`;
    if (running.length === 0) {
      throw new RoostError('conflict', `The job ${JSON.stringify(job.ID)} has nothing running.`, { hint: seeJob });
    }

    const size = flags.batchSize?.(running.length) ?? 1;
    const order = { tasks: flags.task, allTasks: flags.allTasks, timeoutMs: flags.timeout };
    const restart = async (allocation: WireAllocationStub): Promise<string[]> => {
      inform([`${flags.reschedule ? 'Replacing' : 'Restarting'} ${nameOf(allocation)}…`]);
      try {
        await (flags.reschedule ? replaceAllocation : restartAllocation)(api, allocation, order);
        return [];
      } catch (error) {
        return [`${nameOf(allocation)}: ${messageOf(error)}`];
      }
    };
    for (let done = 0; done < running.length; done += size) {
      if (done > 0) await sleep(flags.batchWait ?? 0);
      const [message, ...others] = (await Promise.all(running.slice(done, done + size).map(restart))).flat();
      if (message === undefined) continue;
      const hint = `Left alone: ${counted(Math.max(0, running.length - done - size), 'allocation')}. ${seeJob}`;
      throw new RoostError('conflict', message, { hint, others: others.map((each) => ({ message: each })) });
    }
    print([`${flags.reschedule ? 'Replaced' : 'Restarted'} ${counted(running.length, 'allocation')}.`]);
    return exitCodes.ok;
  },
});

function nameOf({ Name, ID, NodeName }: WireAllocationStub): string {
  return `${Name} (${shortId(ID)}) on ${NodeName}`;
}

/** Those that have one of the names, each of which must be had by some. */
function having(
  noun: string,
  names: readonly string[] | undefined,
  allocations: readonly WireAllocationStub[],
  namesOf: (allocation: WireAllocationStub) => string[],
): readonly WireAllocationStub[] {
  if (!names || allocations.length === 0) return allocations;
  const known = [...new Set(allocations.flatMap(namesOf))];
  const stray = names.find((name) => !known.includes(name));
  if (stray === undefined) return allocations.filter((each) => namesOf(each).some((name) => names.includes(name)));
  throw new RoostError('not-found', `No ${noun} ${JSON.stringify(stray)} is running.`, {
    hint: didYouMean(stray, known) ?? `These are: ${known.join(', ')}.`,
  });
}
