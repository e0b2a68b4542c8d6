import { RoostError } from '@roost/shared/errors';
import { isSession, tokenBehind } from '../access/browser-session.ts';
import { type Caller, callerOf, type Holder, holderOf, unauthenticated } from '../access/caller.ts';
import type { AccessLevel } from '../access/levels.ts';
import { looksIssued } from '../access/tokens.ts';
import { isLoopbackHost } from '../listener/addresses.ts';
import { bearerIn } from '../security/secrets.ts';
import { topics } from './blocking/topics.ts';
import { Watcher } from './blocking/watcher.ts';
import type { ApiParts } from './route.ts';

export type AccessParts = Pick<ApiParts, 'access' | 'cluster' | 'clock' | 'keyring' | 'freshness'>;

/** Wall time can jump, so a wait for a token's expiry looks at it again this often. */
const recheckMs = 30_000;

/** Looks at headers only, so that a stranger's body is never read. */
export function identify(parts: AccessParts, headers: Headers, level: AccessLevel | 'public'): Caller {
  if (parts.access.isDev) checkIsLocal(headers);
  return level === 'public' ? callerOf({ kind: 'nobody' }, parts.cluster) : authorize(parts, tokenIn(headers), level);
}

export function tokenIn(headers: Headers): string | undefined {
  return headers.get('x-nomad-token') || bearerIn(headers.get('authorization'));
}

/** Throws unless the token is good for this. For a request from outside, `identify` also guards a dev server. */
export function authorize(
  parts: AccessParts,
  token: string | undefined,
  level: AccessLevel,
  namespace?: string,
): Caller {
  const caller = callerOf(holderIn(parts, token), parts.cluster);
  caller.require(level, namespace);
  return caller;
}

/**
 * Runs `check` again whenever the caller's rights may have changed, and resolves to what it throws. Resolves to
 * nothing once `signal` aborts, and at once for a caller who cannot lose them.
 */
export async function whenRefused(
  parts: AccessParts,
  { holder }: Caller,
  check: () => unknown,
  signal: AbortSignal,
): Promise<unknown> {
  if (holder.kind === 'nobody' || (holder.kind === 'owner' && !holder.isSession)) return undefined;
  const { clock } = parts;
  const isNamed = holder.kind === 'named';
  const watched = [
    topics.all('signOuts'),
    ...(isNamed ? [topics.one('tokens', holder.key)] : []),
    ...(holder.kind === 'task' ? [topics.one('allocations', holder.allocation.id), topics.all('grants')] : []),
    ...(holder.kind === 'owner' ? [topics.all('cluster')] : []),
  ];
  const expiresAtMs = (isNamed ? holder.token.expiresAtMs : undefined) ?? Infinity;
  while (!signal.aborted) {
    try {
      check();
    } catch (error) {
      return error;
    }
    const waitMs = Math.max(1, Math.min(recheckMs, expiresAtMs - clock.nowMs()));
    await watcherOf(parts).next(watched, clock.monotonicMs() + waitMs, signal);
  }
  return undefined;
}

const watchers = new WeakMap<AccessParts['cluster'], Watcher>();

/** One for each cluster, since a watcher never stops listening. */
export function watcherOf({ cluster, clock }: AccessParts): Watcher {
  const watcher = watchers.get(cluster) ?? new Watcher(cluster, clock);
  watchers.set(cluster, watcher);
  return watcher;
}

/** A dev server lets anyone do anything, but holds named and tasks' tokens to their rights, so that they can be tried. */
function holderIn({ access, cluster, keyring, clock, freshness }: AccessParts, given: string | undefined): Holder {
  const token = tokenBehind(cluster.state, keyring, given, clock.nowMs());
  if (access.isDev ? !token || !looksIssued(token) : token && access.isAdmin(token)) {
    return { kind: 'owner', isSession: isSession(given ?? '') };
  }
  if (!token) throw unauthenticated('the request has no token');
  if (freshness && cluster.state.index === 0 && looksIssued(token)) {
    throw new RoostError('unavailable', "This server cannot check the token, since it lacks the cluster's state.", {
      hint: 'Try another server, or use admin.token.',
    });
  }
  return holderOf(cluster.state, keyring, token, clock.nowMs());
}

/** With no token to ask for, any web page could call us: from its own origin, or by pointing its name at loopback. */
function checkIsLocal(headers: Headers): void {
  const host = headers.get('host') ?? '';
  const origin = headers.get('origin');
  const hint = 'Call it at 127.0.0.1 or localhost. To serve other hosts, use: roost server';
  if (!isLoopbackHost(host)) {
    throw new RoostError('forbidden', 'Permission denied: a dev server refuses a foreign Host header.', { hint });
  }
  if (origin !== null && origin.toLowerCase() !== `http://${host.toLowerCase()}`) {
    throw new RoostError('forbidden', 'Permission denied: a dev server refuses a foreign Origin header.', { hint });
  }
}
