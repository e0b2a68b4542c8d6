import { isRead } from './handshake.ts';

export type Answerer = 'this-server' | 'leader' | 'leader-if-any';

/** Decides, on a server that does not lead, where a request is answered. */
export function whoAnswers(request: Request, hasReplica: boolean): Answerer {
  if (!isRead(request)) return 'leader';
  const { pathname, searchParams } = new URL(request.url);
  if (/^\/v1\/(agent\/(self|health)$|status\/|regions$)/.test(pathname)) return 'this-server';
  // Logs come from agents, whose sockets all end at the leader.
  const mayBeStale = /^(|1|t|true)$/i.test(searchParams.get('stale') ?? 'false') && !pathname.startsWith('/v1/client/');
  if (mayBeStale && hasReplica) return 'this-server';
  // The leader knows best how the servers are, but the list is needed most when there is none.
  return pathname === '/v1/agent/members' ? 'leader-if-any' : 'leader';
}

/** The web UI's files come from the bundle of whichever server is asked. */
export function isForUi(request: Request): boolean {
  return isRead(request) && /^https?:\/\/[^/]+\/(ui\/|(ui)?($|\?))/.test(request.url);
}

/** So do the install script and its downloads. */
export function isForInstall(request: Request): boolean {
  return isRead(request) && /^https?:\/\/[^/]+\/install(\/|\.sh($|\?))/.test(request.url);
}
