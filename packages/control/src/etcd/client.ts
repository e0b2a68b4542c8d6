import * as v from 'valibot';
import {
  type Alarm,
  addedSchema,
  alarmsSchema,
  type EtcdMember,
  encodeOperation,
  encodeRange,
  type KeyEvent,
  type KeyRange,
  type MemberStatus,
  membersSchema,
  type Operation,
  type Pair,
  rangeSchema,
  statusSchema,
  txnSchema,
  watchSchema,
} from './messages.ts';
import { EtcdError, type EtcdTls, failureOf, Transport } from './transport.ts';

export interface CallOptions {
  /** Asks this member and no other. */
  readonly endpoint?: string;
  /** For each endpoint that is tried. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
}

export interface RangeOptions extends CallOptions {
  /** Reads the past. */
  readonly revision?: number;
  readonly isKeysOnly?: boolean;
}

const defaultTimeoutMs = 5000;
const upkeepTimeoutMs = 120_000;
const keysPerPage = 500;

/**
 * Calls etcd, and throws `EtcdError`. It stays with an endpoint until that fails. A read then goes to the next one;
 * a change does so only if it cannot have arrived.
 */
export class EtcdClient {
  readonly #transport: Transport;
  #given: readonly string[] = [];
  #endpoints: readonly string[] = [];

  constructor(endpoints: readonly string[], tls: EtcdTls) {
    this.#transport = new Transport(tls);
    this.setEndpoints(endpoints);
  }

  /** In the order in which they will be tried. */
  get endpoints(): readonly string[] {
    return this.#endpoints;
  }

  /** Client URLs, the most wanted first. */
  setEndpoints(endpoints: readonly string[]): void {
    if (endpoints.join() === this.#given.join()) return;
    this.#given = [...endpoints];
    this.#endpoints = [...new Set(endpoints)];
  }

  /** Tries the others before this one from now on. */
  avoid(endpoint: string): void {
    this.#endpoints = this.#endpoints.toSorted((a, b) => Number(a === endpoint) - Number(b === endpoint));
  }

  /** One member's own view, which needs no quorum. */
  async status(options: CallOptions = {}): Promise<MemberStatus> {
    return v.parse(statusSchema, await this.#call('read', 'maintenance/status', {}, options));
  }

  /** As far as the member that answers knows. */
  async members(options: CallOptions = {}): Promise<readonly EtcdMember[]> {
    return v.parse(membersSchema, await this.#call('read', 'cluster/member/list', {}, options)).members;
  }

  /** Refused while a voter is down, for 5 s after one connects, and while there is another learner. */
  async addLearner(
    peerUrl: string,
    options: CallOptions = {},
  ): Promise<{ readonly member: EtcdMember; readonly members: readonly EtcdMember[] }> {
    const body = { peerURLs: [peerUrl], isLearner: true };
    return v.parse(addedSchema, await this.#call('change', 'cluster/member/add', body, options));
  }

  /** Refused until the learner has caught up. */
  async promote(memberId: string, options: CallOptions = {}): Promise<void> {
    await this.#call('change', 'cluster/member/promote', { ID: memberId }, options);
  }

  async remove(memberId: string, options: CallOptions = {}): Promise<void> {
    await this.#call('change', 'cluster/member/remove', { ID: memberId }, options);
  }

  /** For a member whose address has changed. */
  async setPeerUrl(memberId: string, peerUrl: string, options: CallOptions = {}): Promise<void> {
    await this.#call('change', 'cluster/member/update', { ID: memberId, peerURLs: [peerUrl] }, options);
  }

  /** Only the leading member accepts this, so give its endpoint. */
  async moveLeader(toMemberId: string, options: CallOptions = {}): Promise<void> {
    await this.#call('change', 'maintenance/transfer-leadership', { targetID: toMemberId }, options);
  }

  /** A consistent read, in the order of the keys. All its pages are of one revision. */
  async range(range: KeyRange, options: RangeOptions = {}): Promise<{ revision: number; pairs: Pair[] }> {
    const pairs: Pair[] = [];
    let { revision } = options;
    for (let { key } = range; ; key = `${pairs.at(-1)?.key}\0`) {
      const body = { ...encodeRange({ ...range, key }), revision, limit: keysPerPage, keys_only: options.isKeysOnly };
      const page = v.parse(rangeSchema, await this.#call('read', 'kv/range', body, options));
      revision ??= page.header.revision;
      pairs.push(...page.kvs);
      if (!page.more) return { revision, pairs };
    }
  }

  /**
   * Applies the operations if the fence's key was last changed at the fence's revision (0 if it does not exist).
   * Returns the new revision, or nothing if the fence has moved.
   */
  async txn(
    fence: { readonly key: string; readonly revision: number },
    operations: readonly Operation[],
    options: CallOptions = {},
  ): Promise<number | undefined> {
    const compare = [{ ...encodeRange(fence), target: 'MOD', result: 'EQUAL', mod_revision: fence.revision }];
    const body = { compare, success: operations.map(encodeOperation) };
    const { header, succeeded } = v.parse(txnSchema, await this.#call('change', 'kv/txn', body, options));
    return succeeded ? header.revision : undefined;
  }

  /** Yields the events of whole revisions, and an empty list once it has begun. Ends only by throwing. */
  async *watch(
    endpoint: string,
    range: KeyRange,
    fromRevision: number,
    signal: AbortSignal,
  ): AsyncGenerator<readonly KeyEvent[]> {
    const body = { create_request: { ...encodeRange(range), start_revision: fromRevision } };
    for await (const message of this.#transport.stream({ endpoint, path: 'watch', body, signal })) {
      const { result } = v.parse(watchSchema, message);
      if (result.compact_revision > 0) throw new EtcdError('no-such-revision', `revision ${fromRevision} is compacted`);
      if (result.canceled) break;
      yield result.events;
    }
    throw new EtcdError('unavailable', `etcd at ${endpoint} ended the watch`);
  }

  /** Forgets the history before a revision, and waits until its space can be used again. */
  async compact(revision: number, options: CallOptions = {}): Promise<void> {
    const patient = { timeoutMs: upkeepTimeoutMs, ...options };
    await this.#call('change', 'kv/compaction', { revision, physical: true }, patient).catch((error) => {
      // It is compacted that far already.
      if (failureOf(error) !== 'no-such-revision') throw error;
    });
  }

  /** Shrinks one member's file. That member answers nothing meanwhile. */
  async defragment(endpoint: string, options: CallOptions = {}): Promise<void> {
    await this.#call('change', 'maintenance/defragment', {}, { timeoutMs: upkeepTimeoutMs, ...options, endpoint });
  }

  /** Goes through Raft, and so writes to disk: not for polling. */
  async alarms(options: CallOptions = {}): Promise<readonly Alarm[]> {
    return v.parse(alarmsSchema, await this.#call('read', 'maintenance/alarm', { action: 'GET' }, options)).alarms;
  }

  async clearAlarm(alarm: Alarm, options: CallOptions = {}): Promise<void> {
    await this.#call('change', 'maintenance/alarm', { action: 'DEACTIVATE', ...alarm }, options);
  }

  close(): void {
    this.#transport.close();
  }

  async #call(kind: 'read' | 'change', path: string, body: object, options: CallOptions): Promise<unknown> {
    const { signal, timeoutMs = defaultTimeoutMs } = options;
    let lastError: unknown = new EtcdError('unreachable', 'no etcd member is known');
    for (const endpoint of options.endpoint ? [options.endpoint] : this.#endpoints) {
      try {
        return await this.#transport.call({ endpoint, path, body, signal, timeoutMs });
      } catch (error) {
        const failure = failureOf(error);
        if (failure !== 'unreachable' && failure !== 'unavailable') throw error;
        this.avoid(endpoint);
        if (failure === 'unavailable' && kind === 'change') throw error;
        lastError = error;
      }
    }
    throw lastError;
  }
}
