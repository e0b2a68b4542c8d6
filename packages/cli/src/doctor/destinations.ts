import { readIdentity } from '@roost/agent/state/identity';
import { readMembership } from '@roost/control/servers/membership';
import { parseJoinToken } from '@roost/shared/join-token';
import { parseServerAddress } from '@roost/shared/server-address';
import { readLocalServer } from '../client/local-server.ts';
import type { Target } from '../client/target.ts';
import type { Daemon } from './subject.ts';

/** A server that something on this host must reach, and what it would show there. */
export interface Destination {
  readonly url: URL;
  readonly caller: 'agent' | 'server' | 'cli';
  readonly caPem?: string;
  /** From a join token, before any CA is pinned. */
  readonly caFingerprint?: string;
  readonly secret?: string;
}

export function destinationsOf(daemon: Daemon): Promise<Destination[]> {
  return daemon.role === 'agent' ? agentDestinations(daemon) : serverDestinations(daemon);
}

export function cliDestinations({ url, others = [], caCert, token }: Target): Destination[] {
  return [url, ...others].map((each) => ({ url: each, caller: 'cli', caPem: caCert, secret: token }));
}

async function agentDestinations({ dataDir, config }: Daemon): Promise<Destination[]> {
  // The check of the disk says why an identity cannot be read.
  const { membership, credential } = (await readIdentity(dataDir).catch(() => undefined)) ?? {};
  const token = config.joinToken === undefined ? undefined : parseJoinToken(config.joinToken);
  const trust = membership
    ? { caPem: membership.caPem, secret: credential }
    : { caFingerprint: token?.caFingerprint, secret: token?.secret };
  const isDev = membership ? !membership.caPem : token?.caFingerprint === '';
  const addresses = config.servers ?? [...(membership?.servers ?? []), ...(membership?.learnedServers ?? [])];
  const urls = new Map(addresses.map((text) => parseServerAddress(text, !isDev)).map((url) => [url.origin, url]));
  return [...urls.values()].map((url) => ({ url, caller: 'agent', ...trust }));
}

async function serverDestinations({ dataDir, config, standing }: Daemon): Promise<Destination[]> {
  const [local, membership] = await Promise.all([
    readLocalServer(dataDir),
    readMembership(dataDir).catch(() => undefined),
  ]);
  const peers = membership?.servers.filter(({ id }) => id !== membership.id).map(({ url }) => url) ?? config.servers;
  const caFingerprint = config.joinToken && parseJoinToken(config.joinToken).caFingerprint;
  const trust = membership ? { caPem: local?.caCert } : { caFingerprint };
  const others = (peers ?? []).map(
    (text): Destination => ({ url: parseServerAddress(text, true), caller: 'server', ...trust }),
  );
  if (standing !== 'running' || !local) return others;
  return [{ url: new URL(local.address), caller: 'cli', caPem: local.caCert, secret: local.token }, ...others];
}
