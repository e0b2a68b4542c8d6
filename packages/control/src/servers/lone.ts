import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Logger } from '@roost/shared/log';
import { seedAutopilotConfig } from '../autopilot/config.ts';
import { identityOf, recordIdentity, type TokenHashes } from '../security/identity.ts';
import { EmbeddedStore } from '../store/embedded-store.ts';
import { damaged } from '../store/format.ts';
import { noteIgnoredAutopilot } from './autopilot-seed.ts';
import { pathsOf } from './membership.ts';
import type { Seat } from './seat.ts';
import type { Plan } from './settings.ts';
import { tokenNames } from './token-plan.ts';

/** Leads on the embedded store, and founds the cluster on the first start. Gives the cluster's id. */
export async function leadAlone(plan: Plan, seat: Seat, tokenHashes: TokenHashes, log: Logger): Promise<string> {
  refuseLostStore(plan.dataDir);
  const cluster = await seat.openCluster(new EmbeddedStore(pathsOf(plan.dataDir).store, log));
  try {
    warnOfNewTokens(plan.dataDir, cluster.state.table('cluster').get('identity')?.tokenHashes, tokenHashes, log);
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

/** A server writes its address once it has a store. Founding a cluster in the place of that one would hide the loss. */
function refuseLostStore(dataDir: string): void {
  const { store } = pathsOf(dataDir);
  if (!existsSync(path.join(dataDir, 'address'))) return;
  if (['journal', 'snapshot.json'].some((name) => existsSync(path.join(store, name)))) return;
  throw damaged(path.join(store, 'journal'), 'it is missing, though a server has run here');
}

/** A token with a flipped bit is still a token, and cannot be told from one that was put there on purpose. */
function warnOfNewTokens(dataDir: string, stored: TokenHashes | undefined, found: TokenHashes, log: Logger): void {
  for (const name of tokenNames) {
    if (!stored || stored[name] === found[name]) continue;
    const file = path.join(dataDir, `${name}.token`);
    log.warn(
      { file },
      'A token has changed, and the old one no longer works. To undo that, restore the file and restart',
    );
  }
}
