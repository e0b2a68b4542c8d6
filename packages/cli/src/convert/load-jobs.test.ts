import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { convertJob } from '@roost/jobspec/convert/convert-job';
import { readJobFile } from '@roost/jobspec/nomad/file/read-job-file';
import { jobFromNomad } from '@roost/jobspec/nomad/model/from-nomad';
import { RoostError } from '@roost/shared/errors';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadJobs } from './load-jobs.ts';

const samples = process.env.SAMPLE_JOBS ?? path.resolve('../shared/jobs');
/** A job file has no way to list the values that are hidden from readers. */
const asConverted = ({ sensitive: _, ...job }) =>
  JSON.parse(JSON.stringify(job, (key, value) => (key === 'envSources' && !value?.length ? undefined : value)));

test.skipIf(!existsSync(samples)).each(['compose', 'kubernetes', 'nomad'])(
  'each accepted file in SAMPLE_JOBS/%s gives the same job once converted',
  async (kind) => {
    const notices = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => notices.mockRestore());
    expect.hasAssertions();
    for (const name of readdirSync(path.join(samples, kind))) {
      const jobs = await loadJobs([path.join(samples, kind, name)], {}).catch((error) => {
        if (error instanceof RoostError) return [];
        throw error;
      });
      for (const job of jobs) {
        const file = readJobFile({ file: name, text: convertJob(job).text });
        expect(jobFromNomad(file.job).job, name).toEqual(asConverted(job));
      }
    }
  },
  60_000,
);
