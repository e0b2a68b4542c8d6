import { namespaceOf, serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { examineJobFile, jobFileFlags, loadJobFile, variableInputsOf } from '../../job-file.ts';
import { isFolder } from '../../read-input.ts';
import { print, printJson } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Check job files without a server, and list what they need of a cluster',
  details: 'A folder is searched with its subfolders. Exits with 1 unless every job can run.',
  args: '<path...>',
  flags: { ...jobFileFlags, ...serverFlags, json: toggle('print the report as JSON') },
  examples: ['roost job validate dns.nomad.hcl', 'roost job validate jobs/'],
  async run(flags, ...paths): Promise<number> {
    const { surveyPaths } = await import('../../survey/survey-paths.ts');
    const { describeNeeds, describeSurvey } = await import('../../survey/describe-survey.ts');
    const only = paths.length === 1 ? paths[0] : undefined;
    if (only !== undefined && !flags.json && !(await isFolder(only))) {
      const { needsAlone } = await import('@roost/jobspec/nomad/survey/survey');
      const job = await examineJobFile(await loadJobFile(only, flags), flags);
      print([...describeNeeds(needsAlone(job)), 'Job validation successful']);
      return exitCodes.ok;
    }
    const survey = await surveyPaths(paths, await variableInputsOf(flags), namespaceOf(flags, process.env));
    if (flags.json) printJson(survey);
    else print(describeSurvey(survey, only));
    return survey.files.every(({ verdict }) => verdict.startsWith('runs')) ? exitCodes.ok : exitCodes.failed;
  },
});
