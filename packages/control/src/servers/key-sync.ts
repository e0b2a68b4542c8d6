import { messageOf } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import { identityOf, type TokenHashes } from '../security/identity.ts';
import { hashOf } from '../security/secrets.ts';
import {
  type ClusterKeys,
  clusterKeysSchema,
  installClusterKeys,
  readClusterKeys,
  tokenHashesOf,
} from './cluster-keys.ts';
import type { Host } from './host.ts';
import type { MembershipFile } from './membership.ts';
import type { Ping, Rotation } from './peer-protocol.ts';
import type { Peers } from './peers.ts';
import { planTokens, tokenNames } from './token-plan.ts';

const fetchDeadlineMs = 2000;

/** Keeps this server's token files as the stored hashes say, and its variables key as the leader has it. */
export class KeySync {
  readonly #host: Host;
  readonly #file: MembershipFile;
  readonly #peers: Peers;
  #keys: ClusterKeys;
  #syncing: Promise<void> | undefined;

  constructor(host: Host, file: MembershipFile, peers: Peers, keys: ClusterKeys) {
    this.#host = host;
    this.#file = file;
    this.#peers = peers;
    this.#keys = keys;
  }

  get variablesKeyHash(): string {
    return hashOf(this.#keys.variablesKey);
  }

  get rotations(): readonly Rotation[] {
    const stored = this.#storedHashes();
    return stored ? planTokens(tokenHashesOf(this.#keys), this.#file.current.tokenHashes, stored).rotations : [];
  }

  async reread(): Promise<void> {
    this.#keys = await readClusterKeys(this.#host.plan.dataDir);
  }

  /** Returns at once, and touches no file while all is well. */
  follow(ping: Ping): void {
    const stored = this.#storedHashes();
    if (!stored || this.#syncing) return;
    const hasTokens = [tokenHashesOf(this.#keys), this.#file.current.tokenHashes].every((own) =>
      isSameData(own, stored),
    );
    if (hasTokens && ping.variablesKeyHash === this.variablesKeyHash) return;
    this.#syncing = this.#sync(ping, stored)
      .catch((error) => this.#host.log.warn({ reason: messageOf(error) }, "Could not update this server's keys"))
      .finally(() => (this.#syncing = undefined));
  }

  async close(): Promise<void> {
    await this.#syncing;
  }

  #storedHashes(): TokenHashes | undefined {
    const { state } = this.#host.seat;
    return state && identityOf(state).tokenHashes;
  }

  async #sync(ping: Ping, stored: TokenHashes): Promise<void> {
    await this.reread();
    const known = this.#file.current.tokenHashes;
    const { outdated } = planTokens(tokenHashesOf(this.#keys), known, stored);
    const lacksVariablesKey = ping.variablesKeyHash !== this.variablesKeyHash;
    const offers = outdated.length > 0 || lacksVariablesKey ? await this.#fetchAll(ping) : [];
    for (const token of outdated) {
      const offer = offers.find((keys) => tokenHashesOf(keys)[token] === stored[token]);
      if (offer) await this.#install({ [`${token}Token`]: offer[`${token}Token`] });
    }
    const offer = offers.find(({ variablesKey }) => hashOf(variablesKey) === ping.variablesKeyHash);
    if (lacksVariablesKey && offer) await this.#install({ variablesKey: offer.variablesKey });
    const files = tokenHashesOf(this.#keys);
    const agreed = tokenNames.filter((token) => files[token] === stored[token]).map((token) => [token, stored[token]]);
    await this.#file.amend({ tokenHashes: { ...known, ...Object.fromEntries(agreed) } });
    const { seat } = this.#host;
    if (lacksVariablesKey && offer && seat.state) await seat.loadKeyring(seat.state);
  }

  async #fetchAll({ servers, to }: Ping): Promise<ClusterKeys[]> {
    const others = servers.filter(({ id }) => id !== to);
    return this.#peers.callAll(others, { verb: 'keys', body: {}, answer: clusterKeysSchema }, fetchDeadlineMs);
  }

  async #install(keys: Partial<ClusterKeys>): Promise<void> {
    await installClusterKeys(this.#host.plan.dataDir, keys);
    await this.reread();
    this.#host.log.info({ keys: Object.keys(keys) }, 'Took over a key or token that changed on another server');
  }
}
