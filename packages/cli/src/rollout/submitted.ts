import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireEvaluation } from '@roost/shared/wire/evaluation';
import type { WireJob, WireJobSummary, WireRegisterResponse } from '@roost/shared/wire/job';
import type { Api } from '../client/api.ts';
import { type JobName, jobArguments, jobRoute } from '../client/find.ts';
import { exitCodes } from '../command.ts';
import { print } from '../terminal/output.ts';
import { describeDiagnosis } from '../views/diagnosis.ts';
import { describeNextLaunch } from '../views/pattern.ts';
import { describeShortfalls } from '../views/shortfalls.ts';
import { type FollowFlags, followDeployment } from './follow.ts';
import { hasUnplaced, reportPlacement } from './placed.ts';

/** Tells what came of running or reverting a job. Returns the exit code. */
export async function followSubmission(
  api: Api,
  job: JobName,
  response: WireRegisterResponse,
  flags: FollowFlags,
): Promise<number> {
  const { Version, IsNewVersion, IsHeld, EvalID, DeploymentID } = response;
  const name = JSON.stringify(job.ID);
  if (IsNewVersion) print([`Submitted ${name} as version ${Version}.`]);
  else if (!IsHeld) print([`${name} is unchanged, at version ${Version}.`]);
  if (IsHeld) {
    print([
      `${name} is paused, so all changes but its counts are held back.`,
      `Roll them out: roost rollout resume ${jobArguments(job)}`,
    ]);
  }
  if (flags.detach || flags.verbose) {
    print([`Evaluation ID: ${EvalID}`, ...(DeploymentID ? [`Deployment ID: ${DeploymentID}`] : [])]);
  }
  if (IsHeld) return flags.detach ? exitCodes.ok : exitCodes.needsOperator;
  if (!IsNewVersion && !DeploymentID) {
    const latest = await api.get<WireDeployment | null>(jobRoute(job, '/deployment'));
    if (latest?.JobVersion === Version && latest.Status === 'failed') {
      print(describeDiagnosis(latest.Diagnosis));
      return exitCodes.failed;
    }
  }
  if (flags.detach) return exitCodes.ok;

  const shortfalls = describeShortfalls((await api.get<WireEvaluation>(`/evaluation/${EvalID}`)).FailedTGAllocs);
  if (!DeploymentID) {
    if (IsNewVersion || shortfalls.length > 0) return reportWithoutDeployment(api, job, flags.verbose);
    const { Status } = await api.get<WireJob>(jobRoute(job));
    if (Status === 'dead') print([`It has ended. To run it again: roost rollout restart ${jobArguments(job)}`]);
    return exitCodes.ok;
  }
  print(shortfalls);
  const code = await followDeployment(api, DeploymentID, flags);
  if (code !== exitCodes.ok || shortfalls.length === 0) return code;
  // Room may have come free meanwhile.
  return hasUnplaced(await api.get<WireJobSummary>(jobRoute(job, '/summary'))) ? exitCodes.unplaced : code;
}

/** Says where a job was placed, or for one that only launches others, how it does that. Returns the exit code. */
export async function reportWithoutDeployment(api: Api, job: JobName, isVerbose = false): Promise<number> {
  const { Periodic, ParameterizedJob } = await api.get<WireJob>(jobRoute(job));
  if (ParameterizedJob) print([`It runs when it is dispatched: roost job dispatch ${jobArguments(job)}`]);
  else if (Periodic) print([`Next launch: ${describeNextLaunch(await api.get(jobRoute(job, '/summary')))}`]);
  else return reportPlacement(api, job, isVerbose);
  return exitCodes.ok;
}
