import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { installClusterKeys } from './cluster-keys.ts';
import { type Membership, writeMembership } from './membership.ts';
import type { Plan } from './settings.ts';

/** Joins a cluster if the settings ask for that, and puts its keys in place. Gives nothing for a lone server. */
export async function settleIn(
  plan: Plan,
  stored: Membership | undefined,
  log: Logger,
  stop: AbortSignal,
): Promise<Membership | undefined> {
  const { dataDir, join } = plan;
  if (plan.isRecovering && !stored) {
    throw new RoostError(
      'invalid',
      `${dataDir} is not that of one of several servers, so it has no quorum to recover.`,
      {
        hint: 'Check --data-dir. A lone server needs no --recover.',
      },
    );
  }
  let membership = stored;
  if (join.token !== undefined || join.addresses?.length || join.expectedServers) {
    const { findCluster } = await import('./find-cluster.ts');
    membership = (await findCluster(plan, log, stop)) ?? stored;
  }
  if (!membership?.arrivingKeys) return membership;
  await installClusterKeys(dataDir, membership.arrivingKeys);
  const settled = { ...membership, arrivingKeys: undefined };
  await writeMembership(dataDir, settled);
  return settled;
}
