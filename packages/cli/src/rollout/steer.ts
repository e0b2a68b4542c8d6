import type { WireDeploymentUpdateResponse } from '@roost/shared/wire/deployment';
import { shortId } from '@roost/shared/words';
import { connect } from '../client/api.ts';
import { findDeployment } from '../client/find.ts';
import type { ServerFlags } from '../client/target.ts';
import { exitCodes } from '../command.ts';
import { print } from '../terminal/output.ts';
import { type FollowFlags, followDeployment } from './follow.ts';

export interface Steering {
  readonly route: 'promote' | 'pause' | 'fail' | 'retry';
  readonly body?: object;
  /** Opens the confirmation, such as "Promoted". */
  readonly done: string;
}

/** Acts on a deployment, and follows whichever deployment is under way afterwards. Returns the exit code. */
export async function steerDeployment(
  word: string,
  steering: Steering,
  flags: ServerFlags & FollowFlags,
): Promise<number> {
  const api = await connect(flags);
  const { ID, JobID, JobVersion } = await findDeployment(api, word);
  const body = { DeploymentID: ID, ...steering.body };
  const response = await api.put<WireDeploymentUpdateResponse>(`/deployment/${steering.route}/${ID}`, body);
  print([
    `${steering.done} deployment ${shortId(ID, flags.verbose)} of ${JSON.stringify(JobID)}, version ${JobVersion}.`,
  ]);
  if (response.RevertedJobVersion !== null) print([`Reverting to version ${response.RevertedJobVersion}.`]);
  // A promotion can finish a deployment on the spot, and then only the deployment itself says how it ended.
  const nextId = steering.route === 'fail' ? response.DeploymentID : response.DeploymentID || ID;
  return flags.detach || !nextId ? exitCodes.ok : followDeployment(api, nextId, flags);
}
