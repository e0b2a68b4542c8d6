import { existsSync } from 'node:fs';
import { messageOf } from '@roost/shared/errors';
import type { HostOrder } from '@roost/shared/host-update';
import type { Updater, UpdaterOptions } from './updates/updater.ts';

export interface HostOrders {
  /** Takes only what a server has just said: an order from before a restart may since have been withdrawn. */
  follow(order: HostOrder | undefined): Promise<void>;
  close(): Promise<void>;
}

/** Resumes an update that is under way. A host that was never updated does not load the code for it. */
export async function openHostOrders(options: UpdaterOptions): Promise<HostOrders> {
  const load = async (): Promise<Updater> => (await import('./updates/updater.ts')).Updater.open(options);
  let updater = existsSync(options.folder) ? await load() : undefined;
  return {
    async follow(order): Promise<void> {
      try {
        if (order) updater ??= await load();
      } catch (error) {
        // A full disk must not cost the node its link.
        const output = `Cannot open the journal of host updates: ${messageOf(error)}`;
        if (order) options.onReport({ attemptId: order.attemptId, step: 'apply', outcome: 'failed', output });
      }
      updater?.follow(order);
    },
    close: async () => updater?.close(),
  };
}
