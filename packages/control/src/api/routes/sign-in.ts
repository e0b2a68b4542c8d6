import { RoostError } from '@roost/shared/errors';
import type { WireOneTimeToken } from '@roost/shared/wire/sign-in';
import * as v from 'valibot';
import { endSession, isSession, sessionFor } from '../../access/browser-session.ts';
import { nameOfHolder } from '../../access/caller.ts';
import { hashOf, newSecret } from '../../security/secrets.ts';
import { authorize, tokenIn } from '../access.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { wireSelf } from './tokens.ts';

export const signInRoutes: readonly Route[] = [
  {
    method: 'PUT',
    path: '/v1/acl/token/onetime',
    access: 'read',
    summary: 'Make a secret that signs a browser in, once',
    handle: offer,
  },
  {
    method: 'PUT',
    path: '/v1/acl/token/onetime/exchange',
    access: 'public',
    summary: 'Trade that secret for a session',
    handle: exchange,
  },
  { method: 'DELETE', path: '/v1/acl/session', access: 'self', summary: "End the caller's session", handle: signOut },
];

interface Offer {
  readonly session: string;
  readonly holder: string;
  readonly expiresAtMs: number;
}

const lifeMs = 5 * 60_000;
const maxForEachHolder = 20;
const maxExchangeBytes = 1024;

/** By the hash of their secret, in the leader's memory. A new leader knows none, so none can be used twice. */
const offersByCluster = new WeakMap<Call['cluster'], Map<string, Offer>>();

function openOffers({ cluster, clock }: Call): Map<string, Offer> {
  const offers = offersByCluster.get(cluster) ?? new Map<string, Offer>();
  offersByCluster.set(cluster, offers);
  for (const [key, { expiresAtMs }] of offers) if (expiresAtMs <= clock.nowMs()) offers.delete(key);
  return offers;
}

async function offer(call: Call): Promise<Reply> {
  const { caller, keyring, request, clock, cluster } = call;
  const offers = openOffers(call);
  const holder = nameOfHolder(caller.holder);
  const own = [...offers].filter(([, each]) => each.holder === holder);
  for (const [key] of own.slice(0, 1 - maxForEachHolder)) offers.delete(key);

  const secret = newSecret();
  const expiresAtMs = clock.nowMs() + lifeMs;
  const session = sessionFor(keyring, tokenIn(request.headers) ?? '', clock.nowMs());
  offers.set(hashOf(secret), { session, holder, expiresAtMs });
  const { AccessorID } = wireSelf(caller);
  const OneTimeToken = { OneTimeSecretID: secret, AccessorID, ExpiresAt: new Date(expiresAtMs).toISOString() };
  return json({ Index: cluster.state.index, OneTimeToken } satisfies WireOneTimeToken, cluster.state.index);
}

/** A browser that was given a token while there was no leader holds no session, and has nothing to end. */
async function signOut({ cluster, keyring, request }: Call): Promise<Reply> {
  const given = tokenIn(request.headers) ?? '';
  if (isSession(given)) await cluster.execute((transaction) => endSession(transaction, keyring, given));
  return json({});
}

async function exchange(call: Call): Promise<Reply> {
  const { request, cluster } = call;
  // This is the only body that is read for a stranger.
  if (!(Number(request.headers.get('content-length') ?? Number.NaN) <= maxExchangeBytes)) {
    throw new RoostError('too-large', `This request needs a Content-Length of at most ${maxExchangeBytes}.`);
  }
  const key = hashOf((await readBody(request, v.object({ OneTimeSecretID: v.string() }))).OneTimeSecretID);
  const offers = openOffers(call);
  const { session } = offers.get(key) ?? {};
  offers.delete(key);
  if (!session) {
    throw new RoostError('unauthenticated', 'Permission denied: this link has been used, or has expired.', {
      hint: 'Get a new one: roost ui',
    });
  }
  const Token = { ...wireSelf(authorize(call, session, 'read')), SecretID: session };
  return json({ Index: cluster.state.index, Token }, cluster.state.index);
}
