import type { IncomingMessage } from 'node:http';
import { isRelayed } from './handshake.ts';

/** The allocation in which an upgrade asks to run a command. Every other upgrade is an agent's. */
export function execTargetOf({ url = '' }: IncomingMessage): string | undefined {
  return /^\/v1\/client\/allocation\/([^/?]+)\/exec(\?|$)/.exec(url)?.[1];
}

/**
 * A browser lets any page open a WebSocket anywhere. The first server judges, since it does not pass the Host on, and
 * a page cannot set the header that marks a request as relayed.
 */
export function hasForeignOrigin(request: IncomingMessage): boolean {
  const { origin, host } = request.headers;
  if (origin === undefined || isRelayed(request)) return false;
  return !URL.canParse(origin) || new URL(origin).host !== host?.toLowerCase();
}
