import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { type Data, wholeNumber } from '@roost/shared/data';
import { messageOf, RoostError } from '@roost/shared/errors';
import { type JoinToken, parseJoinToken } from '@roost/shared/join-token';
import type { Logger } from '@roost/shared/log';
import { anyServerName, fetchCa } from '@roost/shared/pinned-ca';
import * as v from 'valibot';
import type { TokenHashes } from '../security/identity.ts';
import { bearerIn, matchesHash } from '../security/secrets.ts';
import { clusterKeysSchema, tokenHashesOf } from './cluster-keys.ts';
import type { Membership } from './membership.ts';
import { callPeer, isFinal } from './peer-http.ts';
import { contactSchema } from './peer-protocol.ts';
import { Retries } from './retries.ts';
import type { JoinSettings } from './settings.ts';

/** The first join waits while the other server moves its state into etcd. */
const joinDeadlineMs = 120_000;

const welcomeSchema = v.object({ keys: clusterKeysSchema, generation: wholeNumber, servers: v.array(contactSchema) });
export type Welcome = Data<typeof welcomeSchema>;

/** Trades a server token for the cluster's keys, at the first of the addresses that takes it. */
export async function join(
  urls: readonly string[],
  token: JoinToken,
  settings: JoinSettings,
  log: Logger,
  stop: AbortSignal,
): Promise<Membership> {
  const retries = new Retries(settings, log, stop);
  for (;;) {
    const failures: { url: string; error: unknown }[] = [];
    for (const url of urls) {
      try {
        const { keys, generation, servers } = await askToJoin(url, token, stop);
        return { id: randomUUID(), generation, servers, tokenHashes: tokenHashesOf(keys), arrivingKeys: keys };
      } catch (error) {
        failures.push({ url, error });
      }
    }
    // A stranger at one address says nothing about the others, but the cluster's own refusal does.
    const refusals = failures.map(({ error }) => error).filter(isFinal);
    const verdict = refusals.find(({ code }) => code !== 'forbidden' || refusals.length === urls.length);
    if (verdict) throw verdict;
    await retries.wait(failures.map(({ url, error }) => `${url}: ${messageOf(error)}`).join('; '));
  }
}

async function askToJoin(url: string, token: JoinToken, stop: AbortSignal): Promise<Welcome> {
  const ca = await fetchCa(new URL(url), token.caFingerprint, stop);
  // Node sends the request, and so the secret, only once the chain has been verified.
  const headers = { Authorization: `Bearer ${token.secret}` };
  const options = { ca, ...anyServerName, headers, agent: false, signal: stop, timeout: joinDeadlineMs };
  return callPeer({ url, verb: 'join', body: {}, answer: welcomeSchema }, options);
}

export function parseServerToken(text: string): JoinToken {
  const hint =
    'Copy the "roost server --join" line that the first server prints, or server.token in its data directory.';
  let token: JoinToken;
  try {
    token = parseJoinToken(text);
  } catch (cause) {
    throw new RoostError('invalid', messageOf(cause), { hint, cause });
  }
  if (token.caFingerprint !== '') return token;
  throw new RoostError('invalid', 'This token is from "roost dev", which no server can join.', { hint });
}

/** The cluster's side: throws unless the request bears its server token. */
export function checkJoiner(request: IncomingMessage, hashes: TokenHashes): void {
  const secret = bearerIn(request.headers.authorization) ?? '';
  if (matchesHash(secret, hashes.server)) return;
  const why = matchesHash(secret, hashes.agent) ? 'it is the one for agents' : 'it is wrong, or has been rotated';
  throw new RoostError('unauthenticated', `The cluster refused this token for a server: ${why}.`, {
    hint: 'Give --token the content of server.token, in the data directory of one of its servers.',
  });
}
