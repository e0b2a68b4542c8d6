import path from 'node:path';
import { isComposeFile } from '@roost/jobspec/compose/recognise';
import type { JobFile } from '@roost/jobspec/nomad/file/read-job-file';
import type { VariableInputs } from '@roost/jobspec/nomad/file/variable-values';
import { RoostError } from '@roost/shared/errors';
import type { Job } from '@roost/shared/job';
import { shellWord } from '@roost/shared/words';
import type { JobName } from './client/find.ts';
import { namespaceOf, type ServerFlags } from './client/target.ts';
import { type FlagValues, pair, repeated, text, toggle } from './flags.ts';
import type { Input } from './read-input.ts';
import { reportNotices } from './terminal/problems.ts';

export const jobFileFlags = {
  var: repeated(pair('set a variable')),
  varFile: repeated(text('file', 'set variables from a file')),
  hcl2Strict: toggle('refuse values for undeclared variables; on unless -hcl2-strict=false'),
  json: toggle("the file is in Nomad's JSON form"),
};

export const pullFlag = toggle("make a new version that resolves every image's tag again");

/** Reads a job file as Nomad's JSON, and reports the parts of it that have no effect. */
export async function loadJobFile(
  file: string,
  flags: FlagValues<typeof jobFileFlags>,
  given?: Input,
): Promise<JobFile> {
  const { readInput } = await import('./read-input.ts');
  const input = given ?? (await readInput(file));
  if (isComposeFile(input.file, input.text)) {
    throw new RoostError('invalid', `${input.file} is a Compose file, not a job file.`, {
      hint: `Run it: roost apply -f ${shellWord(file)}\nTo only check it, add -dry-run.`,
    });
  }
  const { readJobFile } = await import('@roost/jobspec/nomad/file/read-job-file');
  const jobFile = readJobFile({
    ...input,
    format: flags.json ? 'json' : undefined,
    ...(await variableInputsOf(flags)),
    isStrict: flags.hcl2Strict,
    files: { baseDir: path.resolve(path.dirname(file)), workDir: process.cwd() },
  });
  reportNotices(jobFile.notices);
  return jobFile;
}

export async function variableInputsOf(flags: FlagValues<typeof jobFileFlags>): Promise<VariableInputs> {
  const { readInput } = await import('./read-input.ts');
  return {
    variableFlags: Object.fromEntries(flags.var ?? []),
    variableFiles: await Promise.all((flags.varFile ?? []).map(readInput)),
    env: process.env,
  };
}

export async function checkJob(file: JobFile, flags: ServerFlags): Promise<JobName> {
  const { id, namespace } = await examineJobFile(file, flags);
  return { ID: id, Namespace: namespace };
}

/** Makes the checks that the server will make, here, where problems can be shown with their lines. */
export async function examineJobFile(file: JobFile, flags: ServerFlags): Promise<Job> {
  const { jobFromNomad } = await import('@roost/jobspec/nomad/model/from-nomad');
  const { job, notices } = jobFromNomad(file.job, {
    namespace: namespaceOf(flags, process.env),
    placeOf: file.placeOf,
  });
  reportNotices(notices);
  if (flags.namespace && flags.namespace !== job.namespace) {
    reportNotices([{ message: "The file's own namespace wins over -namespace.", place: file.placeOf(['Namespace']) }]);
  }
  return job;
}

/** Of the server's warnings, only those about grants are news: `checkJob` or the plan has shown the others. */
export function reportMissingGrants({ Warnings }: { readonly Warnings: string }): void {
  const lines = Warnings.split('\n').filter((line) => line.includes('roost var grant'));
  reportNotices(lines.map((message) => ({ message })));
}
