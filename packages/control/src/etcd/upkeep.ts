import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { EtcdClient } from './client.ts';

/** How far a replica may fall behind and still catch up without reading everything again. */
const keptRevisions = 500;

/** Keeps etcd within its space. The store drives it as it writes, so an idle cluster does nothing. */
export class Upkeep {
  readonly #client: EtcdClient;
  readonly #log: Logger;
  readonly #signal: AbortSignal;
  #compactedRevision = 0;
  #compaction: Promise<void> | undefined;

  constructor(client: EtcdClient, log: Logger, signal: AbortSignal) {
    this.#client = client;
    this.#log = log;
    this.#signal = signal;
  }

  /** Compacts in the background whenever the history has grown to twice what is kept. */
  noteRevision(revision: number): void {
    if (this.#compaction || revision - this.#compactedRevision < 2 * keptRevisions) return;
    this.#compactedRevision = revision - keptRevisions;
    this.#compaction = this.#client
      .compact(this.#compactedRevision, { signal: this.#signal })
      .catch((error) => {
        if (!this.#signal.aborted) this.#log.warn({ reason: messageOf(error) }, "Could not compact etcd's history");
      })
      .finally(() => (this.#compaction = undefined));
  }

  /** Over its quota, etcd takes no writes until it is compacted and defragmented, and its alarm is cleared. */
  async freeSpace(): Promise<void> {
    const [client, options] = [this.#client, { signal: this.#signal }];
    this.#log.warn('etcd is over its quota; dropping its history and defragmenting it');
    await client.compact((await client.status(options)).revision, options);
    // One at a time, so that the others keep the quorum.
    for (const { name, clientUrl } of await client.members(options)) {
      if (!clientUrl) continue;
      try {
        await client.status({ ...options, endpoint: clientUrl });
        await client.defragment(clientUrl, options);
      } catch (error) {
        this.#signal.throwIfAborted();
        this.#log.warn({ member: name, reason: messageOf(error) }, 'Could not defragment an etcd member');
      }
    }
    for (const alarm of await client.alarms(options)) {
      if (alarm.alarm === 'NOSPACE') await client.clearAlarm(alarm, options);
    }
  }
}
