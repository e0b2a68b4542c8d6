import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { HttpBindings } from '@hono/node-server';

/**
 * A relayed request goes in two steps. Its head is sent, and the leader acknowledges that with 100 Continue. Only then
 * does a write's body follow, and the leader does nothing before that arrives. So a write that was not acknowledged
 * was not applied and never will be, even by a hung leader that wakes up, and it can go to the next leader.
 *
 * The mark proves nothing and grants nothing: the leader checks the caller's own token.
 */
const relayedHeader = 'x-roost-relayed';

/** The answer to a relayed request from a server that does not lead. */
export const notLeaderStatus = 421;

export function isRelayed({ headers }: IncomingMessage): boolean {
  return relayedHeader in headers;
}

export function isRead({ method }: { readonly method?: string | undefined }): boolean {
  return method === 'GET' || method === 'HEAD';
}

/** The leader's half. False when the other server has withdrawn the request. */
export async function acknowledge({ incoming, outgoing }: HttpBindings): Promise<boolean> {
  outgoing.writeContinue();
  if (isRead(incoming) || incoming.complete) return true;
  return once(incoming, 'readable').then(
    () => !incoming.destroyed || incoming.complete,
    () => false,
  );
}

export function relayedHeaders(incoming: IncomingMessage): IncomingHttpHeaders {
  const { host, expect, 'content-length': length, ...headers } = endToEnd(incoming.headers);
  const marked = { ...headers, [relayedHeader]: '1' };
  if (isRead(incoming)) return marked;
  // An empty body is sent chunked, so that its end is something to wait for.
  return Number(length) > 0 ? { ...marked, 'content-length': length } : { ...marked, 'transfer-encoding': 'chunked' };
}

const hopByHop = new Set(['connection', 'keep-alive', 'te', 'trailer', 'transfer-encoding', 'upgrade']);

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.has(name)));
}
