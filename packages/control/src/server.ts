import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import { systemClock as clock } from '@roost/shared/clock';
import { lockDataDir } from '@roost/shared/data-dir-lock';
import { writeDurably } from '@roost/shared/durable-file';
import type { Logger } from '@roost/shared/log';
import type { ApiParts } from './api/route.ts';
import { loneServerSet } from './autopilot/server-set.ts';
import { urlOf } from './listener/addresses.ts';
import { type Listener, listen } from './listener/listen.ts';
import { Front } from './relay/front.ts';
import { type Certificates, ensureCertificates } from './security/certificates.ts';
import { identityOf, recordIdentity } from './security/identity.ts';
import { matchesHash } from './security/secrets.ts';
import { ensureTokens, type Tokens } from './security/tokens.ts';
import type { Company } from './servers/company.ts';
import type { Host } from './servers/host.ts';
import { peerPath } from './servers/leadership.ts';
import { leadAlone } from './servers/lone.ts';
import { readMembership } from './servers/membership.ts';
import { Seat } from './servers/seat.ts';
import { type Plan, planOf, type ServerSettings } from './servers/settings.ts';
import { settleIn } from './servers/settle-in.ts';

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
  const releases: Release[] = [lockDataDir(dataDir)];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= releaseInReverse(releases);
    return closing;
  };
  try {
    const plan = planOf(settings, (await readMembership(dataDir))?.settings);
    return { ...(await assemble(plan, log, stop, releases)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function assemble(
  plan: Plan,
  log: Logger,
  stop: AbortSignal,
  releases: Release[],
): Promise<Omit<RunningServer, 'close'>> {
  const membership = await settleIn(plan, log, stop);
  const seat = new Seat(plan, clock, log);
  releases.push(() => seat.resign());
  const { tls, tokens } = await ensureSecrets(plan);
  const clusterId = membership ? undefined : await leadAlone(plan, seat, tokens.hashes, log);

  const listener = await listen(plan.bind, plan.port, tls, log);
  releases.push(listener.close);
  const { port, server } = listener;
  const scheme = plan.isDev ? 'http' : 'https';
  const host: Host = { plan, port, url: urlOf(scheme, plan.addresses.public, port), seat, clock, log };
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
  server.on('upgrade', front.upgrade);
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (!request.url?.startsWith(peerPath)) return front.request(request, response);
    loadCompany()
      .then((loaded) => loaded.answer(request, response))
      .catch((error) => response.destroy(error));
  });
  if (membership) await (await loadCompany()).resume(membership);

  const localUrl = urlOf(scheme, plan.addresses.local, port);
  await writeDurably(path.join(plan.dataDir, 'address'), `${localUrl}\n`, 0o644);
  const { agent: joinToken, server: serverToken, admin: adminToken } = tokens;
  return { url: host.url, localUrl, joinToken, serverToken, adminToken, caFile: tls?.caFile };
}

async function ensureSecrets({ dataDir, addresses, isDev }: Plan): Promise<Secrets> {
  const tls = isDev ? undefined : await ensureCertificates(dataDir, addresses.certified, clock.nowMs());
  return { tls, tokens: await ensureTokens(dataDir, tls?.caFingerprint ?? '') };
}

function selfOf({ plan, port }: Host): ApiParts['self'] & Pick<Plan, 'upgradeVersion'> {
  const { name, datacenter, zone, upgradeVersion } = plan;
  return { name, address: plan.addresses.public, port, datacenter, zone, upgradeVersion };
}

function apiPartsOf(host: Host, listener: Listener, tokens: Tokens): Omit<ApiParts, 'cluster' | 'gateway'> {
  const { plan, seat, log } = host;
  // With no quorum there may be no state, and the operator must still get in to see why.
  const isAdmin = (token: string): boolean =>
    matchesHash(token, (seat.state ? identityOf(seat.state).tokenHashes : tokens.hashes).admin);
  const reload = async (): Promise<void> => {
    const fresh = await ensureSecrets(plan);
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
