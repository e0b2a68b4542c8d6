import { RoostError } from '@roost/shared/errors';
import { someOf } from '@roost/shared/words';
import { serverFlags } from '../client/target.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { text, toggle } from '../flags.ts';
import { fileFlags } from '../manifests/load-manifests.ts';
import { reportNotices } from '../terminal/problems.ts';

export const command = defineCommand({
  summary: "Print a Compose file, manifests or Nomad's JSON as a job file",
  details:
    'It needs no server. What a job file cannot hold, such as a Secret or a Service, is named with the command that supplies it.',
  args: '[files...]',
  flags: {
    ...fileFlags,
    out: text('folder', 'write each job to a file of its own in this folder'),
    force: toggle('with -out, replace files that exist'),
    json: toggle("standard input is a job in Nomad's JSON form"),
    namespace: serverFlags.namespace,
  },
  examples: ['roost convert -f compose.yaml > app.nomad.hcl', 'roost convert -f manifests -out jobs'],
  async run(flags, ...more): Promise<number> {
    const { convertJob } = await import('@roost/jobspec/convert/convert-job');
    const { loadJobs } = await import('../convert/load-jobs.ts');
    const { saveJobFiles } = await import('../convert/save-job-files.ts');
    const jobs = await loadJobs([...(flags.filename ?? []), ...more], flags);
    if (jobs.length === 0) {
      throw new RoostError('invalid', 'These files describe no job.', {
        hint: 'Name a Compose file, or a manifest with a workload such as a Deployment.',
      });
    }
    if (jobs.length > 1 && flags.out === undefined) {
      const names = someOf(
        jobs.map(({ id }) => id),
        10,
      );
      throw new RoostError(
        'invalid',
        `These files describe ${jobs.length} jobs (${names}), and a job file holds one.`,
        {
          hint: 'Add -out FOLDER to write a file for each.',
        },
      );
    }
    const files = jobs.map((job) => ({ job, ...convertJob(job) }));
    reportNotices(files.flatMap(({ notices }) => notices));
    if (flags.out !== undefined) await saveJobFiles(files, flags.out, flags.force ?? false);
    else for (const file of files) process.stdout.write(file.text);
    return exitCodes.ok;
  },
});
