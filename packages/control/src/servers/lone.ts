import type { Logger } from '@roost/shared/log';
import { seedAutopilotConfig } from '../autopilot/config.ts';
import { identityOf, recordIdentity, type TokenHashes } from '../security/identity.ts';
import { EmbeddedStore } from '../store/embedded-store.ts';
import { noteIgnoredAutopilot } from './autopilot-seed.ts';
import { pathsOf } from './membership.ts';
import type { Seat } from './seat.ts';
import type { Plan } from './settings.ts';

/** Leads on the embedded store, and founds the cluster on the first start. Gives the cluster's id. */
export async function leadAlone(plan: Plan, seat: Seat, tokenHashes: TokenHashes, log: Logger): Promise<string> {
  const cluster = await seat.openCluster(new EmbeddedStore(pathsOf(plan.dataDir).store, log));
  try {
    await cluster.execute((transaction) => {
      const isFounding = !transaction.state.table('cluster').has('identity');
      if (isFounding && plan.autopilot) seedAutopilotConfig(transaction, plan.autopilot);
      recordIdentity(transaction, tokenHashes);
    });
    await seat.loadKeyring(cluster.state);
  } catch (error) {
    await cluster.close();
    throw error;
  }
  noteIgnoredAutopilot(plan.autopilot, cluster.state, log);
  seat.lead(cluster);
  return identityOf(cluster.state).clusterId;
}
