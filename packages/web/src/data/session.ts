import type { WireOneTimeToken } from '@roost/shared/wire/sign-in';
import type { WireToken } from '@roost/shared/wire/token';
import { type ApiError, asApiError, failure, get, put, refusal, remove, token, tokenKey } from './api.ts';
import { createStore } from './store.ts';

export type Session =
  | { readonly kind: 'checking' }
  | { readonly kind: 'unreachable'; readonly error: ApiError }
  | { readonly kind: 'signed-out'; readonly error?: ApiError }
  | { readonly kind: 'signed-in'; readonly self: WireToken };

export type Level = 'write' | 'exec' | 'operator' | 'read-variables' | 'write-variables';

export const session = createStore<Session>({ kind: 'checking' });

/** Decides only what is shown; the server checks again. With no namespace, it asks for at least one. */
export function may(level: Level, namespace?: string): boolean {
  const current = session.get();
  if (current.kind !== 'signed-in') return false;
  const { Role, Namespaces } = current.self;
  if (Role !== 'admin' && !(Role === 'deploy-only' && level === 'write')) return false;
  if (Namespaces.includes('*')) return true;
  return level !== 'operator' && (namespace === undefined || Namespaces.includes(namespace));
}

/** Signs in with a link's secret, or else with what an earlier visit left. */
export async function startSession(oneTimeSecret: string | undefined): Promise<void> {
  const linkError = oneTimeSecret ? await exchange(oneTimeSecret).catch(asApiError) : undefined;
  await check(linkError);
  refusal.subscribe((error) => session.get().kind === 'signed-in' && signOut(error));
  // Another tab has signed in or out.
  window.addEventListener('storage', ({ key }) => key === tokenKey && void check());
}

export async function signIn(secret: string): Promise<void> {
  localStorage.setItem(tokenKey, secret);
  await check();
  if (!token()) return;
  // A session is safer to keep than the token. With no leader there is none to be had, and the token has to do.
  await put<WireOneTimeToken>('/acl/token/onetime')
    .then(({ OneTimeToken }) => exchange(OneTimeToken.OneTimeSecretID))
    .catch(() => undefined);
}

export function signOut(error?: ApiError): void {
  localStorage.removeItem(tokenKey);
  session.set({ kind: 'signed-out', error });
}

/** Has the server end the session too, so that no copy of it works. The browser forgets it without waiting for that. */
export async function endSession(): Promise<void> {
  const ending = remove('/acl/session');
  signOut();
  await ending.catch((thrown) => {
    const error = asApiError(thrown);
    if (error.status === 403 || token()) return;
    const hint = 'If its session may have been copied, revoke the token.';
    signOut(failure('unavailable', 'This browser has signed out, but the server could not be told.', hint));
  });
}

async function exchange(OneTimeSecretID: string): Promise<undefined> {
  // Signing out meanwhile must not be undone.
  const before = token();
  const { Token } = await put<{ Token: WireToken }>('/acl/token/onetime/exchange', { OneTimeSecretID });
  if (token() === before) localStorage.setItem(tokenKey, Token.SecretID);
}

async function check(earlier?: ApiError): Promise<void> {
  try {
    // Any server can answer a stale read, so this needs no leader.
    session.set({ kind: 'signed-in', self: await get<WireToken>('/acl/token/self?stale') });
  } catch (thrown) {
    const error = asApiError(thrown);
    if (error.status === 403 && !token()) return signOut(earlier);
    if (error.status === 403) {
      // A dev server needs no token, but refuses one that its last run gave out.
      localStorage.removeItem(tokenKey);
      return check(earlier ?? error);
    }
    session.set({ kind: 'unreachable', error });
    setTimeout(() => void check(earlier), 3000);
  }
}
