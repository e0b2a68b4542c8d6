import type { WireJobStub } from '@roost/shared/wire/job';
import type { WireLaunchResponse } from '@roost/shared/wire/operations';
import { shortId } from '@roost/shared/words';
import type { Api } from '../client/api.ts';
import { exitCodes } from '../command.ts';
import { type FlagValues, toggle } from '../flags.ts';
import { fields } from '../terminal/layout.ts';
import { print } from '../terminal/output.ts';
import { reportWithoutDeployment } from './submitted.ts';

export const launchFlags = {
  detach: toggle('print only the ids, and not where it was placed'),
  verbose: toggle('show whole ids and every node'),
};

export const launchExitCodes = 'Exit codes: 0 launched; 1 error; 2 something could not be placed yet.';

/** Tells what came of a dispatch or a forced launch. Returns the exit code. */
export async function reportLaunch(
  api: Api,
  pattern: WireJobStub,
  { DispatchedJobID, EvalID, IsNew }: WireLaunchResponse,
  flags: FlagValues<typeof launchFlags>,
): Promise<number> {
  // Scripts written for Nomad look for these words.
  const label = pattern.ParameterizedJob ? 'Dispatched Job ID' : 'Launched Job ID';
  print(fields({ [label]: DispatchedJobID, 'Evaluation ID': shortId(EvalID, flags.verbose) }));
  if (!IsNew) print(['It was dispatched before with this idempotency token, so nothing new was started.']);
  if (flags.detach || !IsNew) return exitCodes.ok;
  return reportWithoutDeployment(api, { ID: DispatchedJobID, Namespace: pattern.Namespace }, flags.verbose);
}
