import { RoostError } from '@roost/shared/errors';
import { hashOf, newSecret } from '../security/secrets.ts';
import { remove } from '../state/changes.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Keyring } from '../variables/keyring.ts';

interface Session {
  /** It is inside the seal, since one seal can be spelled in several ways. */
  readonly id: string;
  readonly token: string;
  readonly endsAtMs: number;
}

const format = 'session1';
const lifeMs = 30 * 86_400_000;
/** No variable can have this name, so neither can pass for the other. */
const sealName = { namespace: '', path: format };
/** For one token. Past it, all sessions as old as the oldest one that signed out are ended in its place. */
export const maxSignOuts = 50;

/**
 * What a browser holds in place of a token: that token, encrypted with the cluster's key. Any server can open it, and
 * it is good for exactly what the token is good for, for no longer. Only its end is stored.
 */
export function sessionFor(keyring: Keyring, token: string, nowMs: number): string {
  // A session cannot be traded for a later one.
  if (isSession(token)) return token;
  const { keyId, base64 } = keyring.seal(sealName, { id: newSecret(), token, endsAtMs: String(nowMs + lifeMs) });
  return `${format}.${keyId}.${Buffer.from(base64, 'base64').toString('base64url')}`;
}

/** The token inside a session. Any other is given back as it is. */
export function tokenBehind(
  state: State,
  keyring: Keyring,
  given: string | undefined,
  nowMs: number,
): string | undefined {
  return given && isSession(given) ? requireSession(state, keyring, given, nowMs).token : given;
}

/** Ends a session, and so every copy of it. */
export function endSession(transaction: Transaction, keyring: Keyring, given: string): void {
  const { state, context } = transaction;
  const { id, token, endsAtMs } = requireSession(state, keyring, given, context.nowMs);
  const isOver = (session: { readonly endsAtMs: number }): boolean => session.endsAtMs <= context.nowMs;
  const needless = [...state.table('signOuts')].filter(([, { sessions }]) => sessions.every(isOver));
  transaction.apply(needless.map(([key]) => remove('signOuts', key)));

  const key = hashOf(token);
  const known = state.table('signOuts').get(key);
  const sessions = [...(known?.sessions ?? []), { id, endsAtMs }]
    .filter((each) => !isOver(each))
    .sort((a, b) => a.endsAtMs - b.endsAtMs);
  const oldest = sessions.length > maxSignOuts ? sessions.shift() : undefined;
  const allUpToMs = oldest?.endsAtMs ?? known?.allUpToMs ?? 0;
  transaction.apply([{ table: 'signOuts', key, value: { sessions, allUpToMs } }]);
}

export function isSession(token: string): boolean {
  return token.startsWith(`${format}.`);
}

function requireSession(state: State, keyring: Keyring, given: string, nowMs: number): Session {
  const [, keyId = '', base64 = ''] = given.split('.');
  const { id, token = '', endsAtMs } = keyring.open({ ...sealName, sealed: { keyId, base64 } }) ?? {};
  const { sessions = [], allUpToMs = 0 } = state.table('signOuts').get(hashOf(token)) ?? {};
  if (id && Number(endsAtMs) > Math.max(nowMs, allUpToMs) && !sessions.some((each) => each.id === id)) {
    return { id, token, endsAtMs: Number(endsAtMs) };
  }
  throw new RoostError('unauthenticated', "Permission denied: this sign-in has ended, or is another cluster's.", {
    hint: 'Sign in again: roost ui',
  });
}
