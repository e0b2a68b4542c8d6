import { RoostError } from '@roost/shared/errors';
import type { Keyring } from '../variables/keyring.ts';

const format = 'session1';
const lifeMs = 30 * 86_400_000;
/** No variable can have this name, so neither can pass for the other. */
const sealName = { namespace: '', path: format };

/**
 * What a browser holds in place of a token: that token, encrypted with the cluster's key. Nothing is stored, any server
 * can open it, and it is good for exactly what the token is good for, for no longer.
 */
export function sessionFor(keyring: Keyring, token: string, nowMs: number): string {
  // A session cannot be traded for a later one.
  if (isSession(token)) return token;
  const { keyId, base64 } = keyring.seal(sealName, { token, endsAtMs: String(nowMs + lifeMs) });
  return `${format}.${keyId}.${Buffer.from(base64, 'base64').toString('base64url')}`;
}

/** The token inside a session. Any other is given back as it is. */
export function tokenBehind(keyring: Keyring, given: string | undefined, nowMs: number): string | undefined {
  if (!given || !isSession(given)) return given;
  const [, keyId = '', base64 = ''] = given.split('.');
  const items = keyring.open({ ...sealName, sealed: { keyId, base64 } });
  if (items && Number(items.endsAtMs) > nowMs) return items.token;
  throw new RoostError('unauthenticated', "Permission denied: this sign-in has ended, or is another cluster's.", {
    hint: 'Sign in again: roost ui',
  });
}

function isSession(token: string): boolean {
  return token.startsWith(`${format}.`);
}
