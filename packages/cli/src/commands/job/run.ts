import type { WireRegisterRequest, WireRegisterResponse } from '@roost/shared/wire/job';
import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { count, toggle } from '../../flags.ts';
import { checkJob, jobFileFlags, loadJobFile, pullFlag, reportMissingGrants } from '../../job-file.ts';
import { followExitCodes, followFlags } from '../../rollout/follow.ts';
import { followSubmission } from '../../rollout/submitted.ts';
import { printJson } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Start a job or update it, and follow the rollout',
  details: `The file "-" is standard input. ${followExitCodes}`,
  args: '<file>',
  flags: {
    ...followFlags,
    checkIndex: count('index', 'refuse unless the job is still at the index that "job plan" printed'),
    pull: pullFlag,
    output: toggle("print the job in Nomad's JSON form instead of running it; needs no server"),
    ...jobFileFlags,
    ...serverFlags,
  },
  examples: ['roost job run dns.nomad.hcl', 'roost job run -detach -var image=dns:2 dns.nomad.hcl'],
  async run(flags, path): Promise<number> {
    const file = await loadJobFile(path, flags);
    if (flags.output) {
      printJson({ Job: file.job });
      return exitCodes.ok;
    }
    const job = await checkJob(file, flags);
    const api = await connect(flags);
    const { text, format, variableFlags, variables } = file.source;
    const request: WireRegisterRequest = {
      Job: file.job,
      Submission: { Source: text, Format: format, VariableFlags: variableFlags, Variables: variables },
      EnforceIndex: flags.checkIndex !== undefined,
      JobModifyIndex: flags.checkIndex,
      Pull: flags.pull,
    };
    const response = await api.put<WireRegisterResponse>(jobRoute(job), request);
    reportMissingGrants(response);
    return followSubmission(api, job, response, flags);
  },
});
