import { RoostError } from '@roost/shared/errors';
import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { WireDeregisterResponse } from '@roost/shared/wire/job';
import { type Api, connect } from '../../client/api.ts';
import { findJob, type JobName, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { watch } from '../../client/watch.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { askYesOrNo } from '../../terminal/ask.ts';
import { inform, print } from '../../terminal/output.ts';
import { nameNodes } from '../../views/placements.ts';

export const command = defineCommand({
  summary: 'Stop jobs, and wait for their tasks to exit',
  args: '<job...>',
  flags: {
    purge: toggle('also forget the job and its history'),
    detach: toggle('return at once, without waiting for the tasks to exit'),
    yes: toggle('accept a job whose name only starts with what was given'),
    verbose: toggle('print the evaluation id'),
    ...serverFlags,
  },
  examples: ['roost job stop dns', 'roost job stop -purge dns metrics'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    // All are looked up first, so that a misspelt name stops nothing.
    const jobs = new Map<string, JobName>();
    for (const word of words) {
      const job = await findJob(api, word);
      if (job.ID !== word && !flags.yes) await confirm(word, job);
      jobs.set(`${job.Namespace}/${job.ID}`, job);
    }
    for (const job of jobs.values()) {
      const { EvalID } = await api.delete<WireDeregisterResponse>(jobRoute(job, '', { purge: flags.purge }));
      print([`${flags.purge ? 'Purging' : 'Stopping'} ${JSON.stringify(job.ID)}.`]);
      if (flags.verbose || flags.detach) print([`Evaluation ID: ${EvalID}`]);
    }
    if (!flags.detach) for (const job of jobs.values()) await awaitExit(api, job);
    return exitCodes.ok;
  },
});

async function confirm(word: string, job: JobName): Promise<void> {
  const name = JSON.stringify(job.ID);
  if (await askYesOrNo(`Stop ${name}?`)) return;
  throw new RoostError('invalid', `Stopped nothing: ${JSON.stringify(word)} is only the start of ${name}.`, {
    hint: 'Give the whole name, or add -yes.',
  });
}

async function awaitExit(api: Api, job: JobName): Promise<void> {
  const onOutage = (): void => inform(['Lost the server; trying again…']);
  for await (const allocations of watch<WireAllocationStub[]>(api, jobRoute(job, '/allocations'), { onOutage })) {
    const stopping = allocations.filter((allocation) => allocation.DesiredStatus === 'stop');
    if (stopping.some(({ ClientStatus }) => ClientStatus === 'running' || ClientStatus === 'pending')) continue;
    const down = stopping.filter(({ ClientStatus }) => ClientStatus === 'unknown').map(({ NodeName }) => NodeName);
    const except =
      down.length > 0 ? `, except on nodes that are down, which will follow: ${nameNodes([...new Set(down)])}` : '';
    print([`${JSON.stringify(job.ID)} has stopped${except}.`]);
    return;
  }
}
