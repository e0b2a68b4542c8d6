import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { systemClock } from '@roost/shared/clock';
import { createLogger } from '@roost/shared/log';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, vi } from 'vitest';
import { EtcdStore, type EtcdStoreParts } from '../../store/etcd-store.ts';
import { findEtcd } from '../binary.ts';
import { ensureEtcdCa, ensureEtcdCredentials } from '../certificates.ts';
import { EtcdClient } from '../client.ts';
import { everything } from '../layout.ts';
import { Member, type MemberParts } from '../member.ts';
import type { MemberStart } from '../member-command.ts';
import type { Operation } from '../messages.ts';
import { Replica } from '../replica.ts';

const log = createLogger('etcd', 'silent');
export const founding = { kind: 'new', clusterToken: 'test' } as const;

/** Real members on 127.0.0.2, 127.0.0.3 and so on, with one CA. */
export class LocalEtcd {
  readonly folder = mkdtempSync(path.join(os.tmpdir(), 'roost-'));
  readonly #members: Member[] = [];

  async memberParts(): Promise<MemberParts> {
    const host = `127.0.0.${this.#members.length + 2}`;
    const [clientPort = 0, peerPort = 0] = await freePorts(host, 2);
    const [binary, credentials] = [await findEtcd(), await this.credentials(host)];
    const addresses = { bindAddress: host, advertiseHost: host, clientPort, peerPort };
    const folder = path.join(this.folder, host);
    return { binary, folder, name: host, ...addresses, credentials, clock: systemClock, log };
  }

  /** Every member gets a folder of its own, as every server has. */
  async credentials(host = '127.0.0.1') {
    const dataDir = mkdtempSync(path.join(this.folder, 'keys-'));
    writeFileSync(path.join(dataDir, 'etcd-ca-key.pem'), await ensureEtcdCa(this.folder));
    return ensureEtcdCredentials(dataDir, [host], Date.now());
  }

  async newMember(overrides: Partial<MemberParts> = {}) {
    const member = new Member({ ...(await this.memberParts()), ...overrides });
    this.#members.push(member);
    return member;
  }

  async found(overrides: Partial<MemberParts> = {}) {
    return serve(await this.newMember(overrides), founding);
  }

  async addVoter(client: EtcdClient) {
    const member = await this.newMember();
    const added = await eventually(() => client.addLearner(member.peerUrl));
    await serve(member, { kind: 'join', members: added.members });
    await eventually(() => client.promote(added.member.id));
    return member;
  }

  async client(...members: Member[]) {
    const endpoints = members.map(({ clientUrl }) => clientUrl);
    const client = new EtcdClient(endpoints, await this.credentials());
    onTestFinished(() => client.close());
    return client;
  }

  async close() {
    await Promise.all(this.#members.map((member) => member.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Members that last as long as the current test. */
export function ownEtcd() {
  const etcd = new LocalEtcd();
  onTestFinished(() => etcd.close());
  return etcd;
}

/** One member for all the tests of a suite, emptied before each. */
export function sharedEtcd() {
  let etcd: LocalEtcd;
  let member: Member;
  beforeAll(async () => {
    etcd = new LocalEtcd();
    member = await etcd.found();
  });
  afterAll(() => etcd.close());
  const client = () => etcd.client(member);
  const empty = async () => writeUnfenced(await client(), { kind: 'delete', ...everything });
  beforeEach(async () => void (await empty()));
  return { client, empty, credentials: () => etcd.credentials(), member: () => member };
}

export function writeUnfenced(client: EtcdClient, operation: Operation) {
  return client.txn({ key: 'never-written', revision: 0 }, [operation]);
}

export async function serve(member: Member, start: MemberStart) {
  await member.start(start);
  await member.whenServing(AbortSignal.timeout(50_000));
  return member;
}

/** Retries what etcd refuses for a while, such as a change of members. */
export async function eventually<Result>(attempt: () => Promise<Result>) {
  return vi.waitFor(attempt, { timeout: 40_000, interval: 100 });
}

export function storeParts(client: EtcdClient, id = 'a'): EtcdStoreParts {
  return { client, leader: { id, url: `https://${id}.example:4646` }, log };
}

/** A store that has claimed the epoch and is ready for writes. */
export async function lead(client: EtcdClient, id = 'a', replica?: Replica) {
  const store = new EtcdStore({ ...storeParts(client, id), replica });
  onTestFinished(() => store.close());
  await store.claim();
  await store.load();
  return store;
}

export async function follow(client: EtcdClient) {
  const replica = new Replica({ client, clock: systemClock, log });
  onTestFinished(() => replica.close());
  await expect.poll(() => replica.isWatching).toBe(true);
  return replica;
}

async function freePorts(host: string, count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, host));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}
