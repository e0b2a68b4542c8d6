import { noticesOfLeftOut } from '@roost/jobspec/convert/left-out';
import { isJobFile } from '@roost/jobspec/pools/hcl-file';
import { withBackings } from '@roost/shared/claim';
import { RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { examineJobFile, loadJobFile } from '../job-file.ts';
import { type FileFlags, loadBundle } from '../manifests/load-manifests.ts';
import { isFolder, readInput } from '../read-input.ts';
import { reportNotices } from '../terminal/problems.ts';

/** The jobs in files of any kind. It reports what else they describe. */
export async function loadJobs(paths: readonly string[], flags: FileFlags & { json?: boolean }): Promise<Job[]> {
  if (paths.length === 0) {
    throw new RoostError('invalid', 'Name the files to convert with -f.', {
      hint: 'It takes a file, a folder, or - for standard input.',
    });
  }
  const jobs: Job[] = [];
  const others: string[] = [];
  for (const file of new Set(paths)) {
    const isNomad = flags.json || (await holdsNomadJob(file));
    if (isNomad) jobs.push(await examineJobFile(await loadJobFile(file, flags), flags));
    else others.push(file);
  }
  if (others.length === 0) return jobs;
  const { resources, notices } = await loadBundle({ ...flags, filename: others });
  reportNotices([...notices, ...noticesOfLeftOut(resources)]);
  const claims = resources.flatMap((resource) => (resource.type === 'claim' ? resource.claim : []));
  return [
    ...jobs,
    ...resources.flatMap((resource) => (resource.type === 'job' ? withBackings(resource.job, claims) : [])),
  ];
}

/** A pipe can be read only once, so only a file that is named like a job is looked into. */
async function holdsNomadJob(file: string): Promise<boolean> {
  if (!/\.(json|hcl|nomad)$/i.test(file) || (await isFolder(file))) return false;
  const input = await readInput(file);
  return isJobFile(input) || (/\.json$/i.test(file) && /"TaskGroups"\s*:/i.test(input.text));
}
