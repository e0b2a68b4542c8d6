import type { WireJob, WireSubmission, WireVersionsResponse } from '@roost/shared/wire/job';
import { type Api, connect } from '../../client/api.ts';
import { findJob, type JobName, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { indexOfVersion } from '../../client/versions.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { count, refuseTogether, toggle } from '../../flags.ts';
import { print, printJson } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Print a job as the server has it',
  args: '<job>',
  flags: {
    version: count('number', 'this version instead of the current one'),
    hcl: toggle('print the file that was submitted'),
    json: toggle('print the job itself, not inside {"Job": …}'),
    ...serverFlags,
  },
  examples: ['roost job inspect dns', 'roost job inspect -hcl -version 2 dns > dns.nomad.hcl'],
  async run(flags, word): Promise<number> {
    refuseTogether({ '-hcl': flags.hcl, '-json': flags.json });
    const api = await connect(flags);
    const name = await findJob(api, word);
    const job = await readVersion(api, name, flags.version);
    if (flags.hcl) printSource(await api.get<WireSubmission>(jobRoute(name, '/submission', { version: job?.Version })));
    else printJson(flags.json ? job : { Job: job });
    return exitCodes.ok;
  },
});

async function readVersion(api: Api, job: JobName, version: number | undefined): Promise<WireJob | undefined> {
  if (version === undefined) return api.get<WireJob>(jobRoute(job));
  const { Versions } = await api.get<WireVersionsResponse>(jobRoute(job, '/versions'));
  return Versions[indexOfVersion(Versions, version)];
}

/** A file or a pipe gets the very bytes, so that they can be run again. */
function printSource({ Source }: WireSubmission): void {
  if (process.stdout.isTTY) print(Source.replaceAll('\t', '  ').trimEnd().split(/\r?\n/));
  else process.stdout.write(Source);
}
