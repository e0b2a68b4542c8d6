import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import { systemClock } from '@roost/shared/clock';
import { lockDataDir } from '@roost/shared/data-dir-lock';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { ApiParts } from './api/route.ts';
import { loneServerSet } from './autopilot/server-set.ts';
import { addressesOf, urlOf } from './listener/addresses.ts';
import { type Listener, listen } from './listener/listen.ts';
import { Front } from './relay/front.ts';
import { type Certificates, ensureCertificates } from './security/certificates.ts';
import { identityOf, recordIdentity } from './security/identity.ts';
import { keepKeyFile } from './security/key-files.ts';
import { matchesHash } from './security/secrets.ts';
import { ensureTokens, type Tokens } from './security/tokens.ts';
import { keepCertificatesFit } from './security/upkeep.ts';
import { AddressWatch } from './servers/address-watch.ts';
import type { Company } from './servers/company.ts';
import type { Host } from './servers/host.ts';
import { peerPath } from './servers/leadership.ts';
import { leadAlone } from './servers/lone.ts';
import type { Membership } from './servers/membership.ts';
import { readMembership } from './servers/membership.ts';
import { Seat } from './servers/seat.ts';
import { type Plan, planOf, type ServerSettings } from './servers/settings.ts';
import { settleIn } from './servers/settle-in.ts';
import { refuseNewerData } from './stored-formats.ts';
import { ServerClock } from './time/server-clock.ts';

export interface RunningServer {
  /** For other hosts. */
  readonly url: string;
  /** For this host. */
  readonly localUrl: string;
  /** Joins an agent. */
  readonly joinToken: string;
  /** Joins another server. */
  readonly serverToken: string;
  readonly adminToken: string;
  /** Absent in development, which has no TLS. */
  readonly caFile: string | undefined;
  close(): Promise<void>;
}

type Release = () => void | Promise<void>;

/** What outlasts a change of address. */
interface Surroundings {
  readonly clock: ServerClock;
  readonly log: Logger;
  readonly stop: AbortSignal;
  readonly watch: AddressWatch;
}

interface Secrets {
  readonly tls: Certificates | undefined;
  readonly tokens: Tokens;
}

/** `stop` ends the wait for a cluster to join, which has no end otherwise. */
export async function startServer(
  settings: ServerSettings,
  log: Logger,
  stop = new AbortController().signal,
): Promise<RunningServer> {
  // Bad settings are refused before the data directory is made.
  const { dataDir } = planOf(settings, undefined);
  await refuseNewerData(dataDir);
  const unlock = lockDataDir(dataDir);
  const clock = new ServerClock(systemClock);
  const releases: Release[] = [];
  const start = async (port = settings.port): Promise<Omit<RunningServer, 'close'>> => {
    await releaseInReverse(releases.splice(0));
    const stored = await readMembership(dataDir);
    const plan = planOf({ ...settings, port }, stored?.settings);
    return assemble(plan, stored, { clock, log, stop, watch }, releases);
  };
  const watch = new AddressWatch(clock, log, start);
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= watch.close().then(() => releaseInReverse([unlock, ...releases]));
    return closing;
  };
  try {
    return { ...(await start()), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function assemble(
  plan: Plan,
  stored: Membership | undefined,
  { clock, log, stop, watch }: Surroundings,
  releases: Release[],
): Promise<Omit<RunningServer, 'close'>> {
  const membership = await settleIn(plan, stored, log, stop);
  const seat = new Seat(plan, clock, log);
  releases.push(() => seat.resign());
  const { tls, tokens } = await ensureSecrets(plan, clock.nowMs());
  const clusterId = membership ? undefined : await leadAlone(plan, seat, tokens.hashes, log);

  const listener = await listen(plan.bind, plan.port, tls, log);
  releases.push(listener.close);
  const { port, server } = listener;
  const scheme = plan.isDev ? 'http' : 'https';
  const url = urlOf(scheme, plan.addresses.public, port);
  const host: Host = { plan, port, url, seat, clock, log, renewals: new Set() };
  if (clusterId) seat.serverSet = loneServerSet({ ...selfOf(host), id: clusterId }, clock);

  let company: Promise<Company> | undefined;
  const loadCompany = (): Promise<Company> => {
    company ??= import('./servers/company.ts').then(({ Company }) => new Company(host));
    return company;
  };
  const front = new Front({ ...apiPartsOf(host, listener, tokens), leadership: seat });
  // The lead is handed over while this server still answers.
  releases.push(
    () => front.close(),
    async () => (await company)?.close(),
  );
  // A token is judged by the clock as it is now, even in the first request after it was set.
  server.on('upgrade', clock.catchUp).on('request', clock.catchUp);
  server.on('upgrade', front.upgrade);
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (!request.url?.startsWith(peerPath)) return front.request(request, response);
    loadCompany()
      .then((loaded) => loaded.answer(request, response))
      .catch((error) => response.destroy(error));
  });
  if (membership) await (await loadCompany()).resume(membership);
  if (tls) releases.push(startUpkeep(host, listener, watch));

  const localUrl = urlOf(scheme, plan.addresses.local, port);
  // A server on a full disk must still answer.
  await keepKeyFile(path.join(plan.dataDir, 'address'), `${localUrl}\n`, 0o644).catch((error) =>
    log.warn({ reason: messageOf(error) }, 'The CLI on this host will need ROOST_ADDR'),
  );
  const { agent: joinToken, server: serverToken, admin: adminToken } = tokens;
  return { url, localUrl, joinToken, serverToken, adminToken, caFile: tls?.caFile };
}

function startUpkeep(host: Host, listener: Listener, watch: AddressWatch): Release {
  const { plan, clock, log, renewals } = host;
  const renew = async (names: readonly string[]): Promise<void> => {
    listener.present(await ensureCertificates(plan.dataDir, names, clock.nowMs()));
    for (const renewal of renewals) await renewal(names);
  };
  const parts = { server: listener.server, clock, log, renew, onLooked: () => watch.look(host) };
  return keepCertificatesFit({ ...parts, names: () => namesNow(plan) }, plan.addresses.certified);
}

function namesNow({ bind, advertise, isDev }: Plan): readonly string[] {
  return addressesOf(bind, advertise, isDev).certified;
}

async function ensureSecrets(plan: Plan, nowMs: number): Promise<Secrets> {
  const { dataDir, isDev } = plan;
  const tls = isDev ? undefined : await ensureCertificates(dataDir, namesNow(plan), nowMs);
  return { tls, tokens: await ensureTokens(dataDir, tls?.caFingerprint ?? '') };
}

function selfOf({ plan, port }: Host): ApiParts['self'] & Pick<Plan, 'upgradeVersion'> {
  const { name, datacenter, zone, upgradeVersion } = plan;
  return { name, address: plan.addresses.public, port, datacenter, zone, upgradeVersion };
}

function apiPartsOf(host: Host, listener: Listener, tokens: Tokens): Omit<ApiParts, 'cluster' | 'gateway'> {
  const { plan, seat, clock, log } = host;
  // With no quorum there may be no state, and the operator must still get in to see why.
  const isAdmin = (token: string): boolean =>
    matchesHash(token, (seat.state ? identityOf(seat.state).tokenHashes : tokens.hashes).admin);
  const reload = async (): Promise<void> => {
    const fresh = await ensureSecrets(plan, clock.nowMs());
    if (fresh.tls) listener.present(fresh.tls);
    const { leader } = seat;
    if (leader.kind !== 'self') return;
    await leader.lead.cluster.execute((transaction) => recordIdentity(transaction, fresh.tokens.hashes));
  };
  return {
    clock,
    log,
    keyring: seat.keyring,
    servers: seat.servers,
    self: selfOf(host),
    keyFiles: { dataDir: plan.dataDir, reload },
    access: plan.isDev ? { isDev: true } : { isDev: false, isAdmin },
  };
}

async function releaseInReverse(releases: readonly Release[]): Promise<void> {
  for (const release of releases.toReversed()) await release();
}
