import { RoostError } from '@roost/shared/errors';
import { isLoopbackHost } from '../listener/addresses.ts';
import type { ApiParts, Route } from './route.ts';

/** Looks at headers only, so that a stranger's body is never read. The stock Nomad CLI looks for "Permission denied". */
export function checkAccess(access: ApiParts['access'], request: Request, level: Route['access']): void {
  if (access.isDev) checkIsLocal(request.headers);
  else if (level !== 'public') checkToken(request.headers, access);
}

function checkToken(headers: Headers, access: { isAdmin(token: string): boolean }): void {
  const token = headers.get('x-nomad-token') || /^bearer +(\S+)$/i.exec(headers.get('authorization') ?? '')?.[1];
  if (token && access.isAdmin(token)) return;
  const why = token ? "this is not the cluster's admin token" : 'the request has no token';
  throw new RoostError('unauthenticated', `Permission denied: ${why}.`, {
    hint: "Set ROOST_TOKEN, or the X-Nomad-Token header, to the contents of admin.token in the server's data directory.",
  });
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
