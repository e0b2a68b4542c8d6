import { existsSync } from 'node:fs';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import type { JoinToken } from '@roost/shared/join-token';
import type { Logger } from '@roost/shared/log';
import { findEtcd } from '../etcd/binary.ts';
import { caFingerprintIn } from '../security/certificates.ts';
import { keyFileNames } from '../security/key-files.ts';
import { bootstrap } from './bootstrap.ts';
import { join, parseServerToken } from './join.ts';
import { type Membership, pathsOf, writeMembership } from './membership.ts';
import type { Plan } from './settings.ts';
import { joinUrlsOf } from './settings.ts';

/** Acts on the settings for joining. Stores and gives no membership if this server is to found a cluster, or has one already. */
export async function findCluster(plan: Plan, log: Logger, stop: AbortSignal): Promise<Membership | undefined> {
  const { dataDir } = plan;
  const token = plan.join.token === undefined ? undefined : parseServerToken(plan.join.token);
  const urls = joinUrlsOf(plan);
  const { store, membership } = pathsOf(dataDir);
  if ([store, membership, path.join(dataDir, keyFileNames.ca)].some(existsSync)) {
    if (token) await checkIsOwnCluster(dataDir, token);
    if (urls.length > 0 && !existsSync(membership)) {
      log.warn(
        { hint: 'Others can join it. To join them instead, give it an empty data directory.' },
        'The data directory holds a cluster already, so this server joins no other',
      );
    }
    return undefined;
  }
  const joined = await (token ? joinWithToken(plan, urls, token, log, stop) : joinWithoutToken(plan, urls, log, stop));
  if (joined) await writeMembership(dataDir, joined);
  return joined;
}

async function checkIsOwnCluster(dataDir: string, token: JoinToken): Promise<void> {
  const fingerprint = await caFingerprintIn(dataDir);
  const isStillJoining = fingerprint === undefined && existsSync(pathsOf(dataDir).membership);
  if (fingerprint === token.caFingerprint || isStillJoining) return;
  throw new RoostError(
    'conflict',
    `${dataDir} holds the state of another cluster than the token's. Nothing was changed.`,
    {
      hint: 'To join, give this server an empty --data-dir. To run the cluster that is there, leave out --join and --token.',
    },
  );
}

async function joinWithToken(
  plan: Plan,
  urls: readonly string[],
  token: JoinToken,
  log: Logger,
  stop: AbortSignal,
): Promise<Membership> {
  if (urls.length === 0) {
    throw new RoostError('invalid', 'There is a token, but no server to join with it.', {
      hint: 'Add --join URL, or retry_join in the server block. The first server of a cluster takes no token.',
    });
  }
  await findEtcd(plan.etcd);
  return join(urls, token, plan.join, log, stop);
}

async function joinWithoutToken(
  plan: Plan,
  urls: readonly string[],
  log: Logger,
  stop: AbortSignal,
): Promise<Membership | undefined> {
  const { secret, expectedServers = 0 } = plan.join;
  if (expectedServers === 1 && urls.length > 0) {
    log.warn(
      { hint: 'On every other server, leave bootstrap_expect out, or each founds a cluster of its own.' },
      'With bootstrap_expect = 1, this server founds a cluster and does not call the servers in retry_join',
    );
  }
  if (expectedServers === 1 || (expectedServers === 0 && urls.length === 0)) return undefined;
  if (secret === undefined && urls.length === 0) {
    log.warn('With no retry_join, bootstrap_expect waits for nobody: this server founds a cluster for others to join');
    return undefined;
  }
  if (secret === undefined) throw noCredentials(expectedServers);
  await findEtcd(plan.etcd);
  const outcome = await bootstrap(plan, urls, secret, log, stop);
  if (outcome.kind === 'join') return join([outcome.url], parseServerToken(outcome.token), plan.join, log, stop);
  log.info({ servers: expectedServers }, 'The servers have met, and this one founds their cluster');
  return undefined;
}

/** A server that joins is given every key of the cluster, so being reachable can never be enough. */
function noCredentials(expectedServers: number): RoostError {
  const withToken = "give --token, or join_token in the server block, the content of that cluster's server.token.";
  if (expectedServers === 0) {
    return new RoostError('invalid', 'There is a server to join, but no token to join it with.', {
      hint: `To join a running cluster, ${withToken}`,
    });
  }
  return new RoostError(
    'invalid',
    'retry_join and bootstrap_expect need "encrypt" too. Without a shared secret, any host that reaches this port could join as a server and get every key of the cluster.',
    {
      hint: `Run "openssl rand -base64 32" once, and put the result in the server block of every server: encrypt = "…". A Nomad gossip key will do. To join a cluster that runs already, ${withToken}`,
    },
  );
}
