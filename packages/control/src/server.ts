import { randomUUID } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { systemClock as clock } from '@roost/shared/clock';
import { lockDataDir } from '@roost/shared/data-dir-lock';
import { writeDurably } from '@roost/shared/durable-file';
import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { createApi } from './api/app.ts';
import { Cluster } from './cluster.ts';
import { Gateway } from './gateway/gateway.ts';
import { type Addresses, addressesOf, urlOf } from './listener/addresses.ts';
import { listen } from './listener/listen.ts';
import { ensureCertificates } from './security/certificates.ts';
import { identityOf, recordIdentity } from './security/identity.ts';
import { matchesHash } from './security/secrets.ts';
import { ensureTokens } from './security/tokens.ts';
import { EmbeddedStore } from './store/embedded-store.ts';
import { ensureKeyring } from './variables/key-file.ts';

export interface ServerSettings {
  readonly dataDir: string;
  /** An IP address of this host, or 0.0.0.0 or :: for all of them. */
  readonly bind: string;
  /** 4646 by default. 0 takes any free port. */
  readonly port?: number;
  /** Further names or addresses by which this server is reached. The first goes in its URL. */
  readonly advertise?: readonly string[];
  readonly name?: string;
  readonly zone?: string;
  readonly datacenter?: string;
  readonly pingIntervalMs?: number;
  readonly nodeDownAfterMs?: number;
  /** Plain HTTP on loopback, and no token for the API. */
  readonly isDev?: boolean;
}

export interface RunningServer {
  /** For other hosts. */
  readonly url: string;
  /** For this host. */
  readonly localUrl: string;
  /** Joins an agent. */
  readonly joinToken: string;
  readonly adminToken: string;
  /** Absent in development, which has no TLS. */
  readonly caFile: string | undefined;
  close(): Promise<void>;
}

type Release = () => void | Promise<void>;
type Plan = Required<ServerSettings> & { readonly addresses: Addresses };

export async function startServer(settings: ServerSettings, log: Logger): Promise<RunningServer> {
  const plan = planOf(settings);
  const releases: Release[] = [lockDataDir(plan.dataDir)];
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= releaseInReverse(releases);
    return closing;
  };
  try {
    return { ...(await assemble(plan, log, releases)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

function planOf(settings: ServerSettings): Plan {
  const { bind, port = 4646, advertise = [], isDev = false } = settings;
  const { name = os.hostname(), zone = '', datacenter = 'dc1' } = settings;
  const { pingIntervalMs = 10_000, nodeDownAfterMs = 30_000 } = settings;
  if (!(pingIntervalMs > 0 && nodeDownAfterMs > pingIntervalMs)) {
    const message = `Nodes cannot ping every ${pingIntervalMs} ms and count as down after ${nodeDownAfterMs} ms.`;
    throw new RoostError('invalid', message, { hint: 'Allow a silence of about three pings.' });
  }
  const dataDir = path.resolve(settings.dataDir);
  const addresses = addressesOf(bind, advertise, isDev);
  return { dataDir, bind, port, advertise, name, zone, datacenter, pingIntervalMs, nodeDownAfterMs, isDev, addresses };
}

async function assemble(plan: Plan, log: Logger, releases: Release[]): Promise<Omit<RunningServer, 'close'>> {
  const { dataDir, addresses, isDev, pingIntervalMs, nodeDownAfterMs } = plan;
  const store = new EmbeddedStore(path.join(dataDir, 'store'), log);
  const cluster = await Cluster.open({ store, clock, log, newId: randomUUID });
  releases.push(() => cluster.close());

  const tls = isDev ? undefined : await ensureCertificates(dataDir, addresses.certified, clock.nowMs());
  const tokens = await ensureTokens(dataDir, tls?.caFingerprint ?? '');
  await cluster.execute((transaction) => recordIdentity(transaction, tokens.hashes));
  const keyring = await ensureKeyring(dataDir, cluster.state);

  const listener = await listen(plan.bind, plan.port, tls, log);
  const gateway = new Gateway({ cluster, clock, log, keyring, pingIntervalMs, nodeDownAfterMs, isDev });
  releases.push(listener.close, () => gateway.close());

  const { port, server } = listener;
  const self = { name: plan.name, address: addresses.public, port, datacenter: plan.datacenter, zone: plan.zone };
  const isAdmin = (token: string): boolean => matchesHash(token, identityOf(cluster.state).tokenHashes.admin);
  const api = createApi({
    cluster,
    gateway,
    clock,
    log,
    keyring,
    self,
    access: isDev ? { isDev } : { isDev, isAdmin },
  });
  server.on('request', getRequestListener(api.fetch));
  server.on('upgrade', (request, socket, head) => gateway.upgrade(request, socket, head));

  const scheme = isDev ? 'http' : 'https';
  const localUrl = urlOf(scheme, addresses.local, port);
  await writeDurably(path.join(dataDir, 'address'), `${localUrl}\n`, 0o644);
  const url = urlOf(scheme, addresses.public, port);
  return { url, localUrl, joinToken: tokens.agent, adminToken: tokens.admin, caFile: tls?.caFile };
}

async function releaseInReverse(releases: readonly Release[]): Promise<void> {
  for (const release of releases.toReversed()) await release();
}
