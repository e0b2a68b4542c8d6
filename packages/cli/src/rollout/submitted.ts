import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireEvaluation } from '@roost/shared/wire/evaluation';
import type { WireRegisterResponse } from '@roost/shared/wire/job';
import type { Api } from '../client/api.ts';
import { type JobName, jobArguments, jobRoute } from '../client/find.ts';
import { exitCodes } from '../command.ts';
import { print } from '../terminal/output.ts';
import { describeDiagnosis } from '../views/diagnosis.ts';
import { describeShortfalls } from '../views/shortfalls.ts';
import { type FollowFlags, followDeployment } from './follow.ts';

/** Tells what came of running or reverting a job. Returns the exit code. */
export async function followSubmission(
  api: Api,
  job: JobName,
  response: WireRegisterResponse,
  flags: FollowFlags,
): Promise<number> {
  const { Version, IsNewVersion, EvalID, DeploymentID } = response;
  const name = JSON.stringify(job.ID);
  print([IsNewVersion ? `Submitted ${name} as version ${Version}.` : `${name} is unchanged, at version ${Version}.`]);
  if (flags.detach || flags.verbose) {
    print([`Evaluation ID: ${EvalID}`, ...(DeploymentID ? [`Deployment ID: ${DeploymentID}`] : [])]);
  }
  if (!IsNewVersion && !DeploymentID) {
    const latest = await api.get<WireDeployment | null>(jobRoute(job, '/deployment'));
    if (latest?.JobVersion === Version && latest.Status === 'failed') {
      print(describeDiagnosis(latest.Diagnosis));
      return exitCodes.failed;
    }
  }
  if (flags.detach) return exitCodes.ok;

  const shortfalls = describeShortfalls((await api.get<WireEvaluation>(`/evaluation/${EvalID}`)).FailedTGAllocs);
  print(shortfalls);
  const code = DeploymentID ? await followDeployment(api, DeploymentID, flags) : exitCodes.ok;
  if (IsNewVersion && !DeploymentID)
    print([`It has no deployment to follow. See it: roost job status ${jobArguments(job)}`]);
  return code === exitCodes.ok && shortfalls.length > 0 ? exitCodes.unplaced : code;
}
