import http, { type ClientRequest } from 'node:http';
import https from 'node:https';
import { anyServerName } from '@roost/shared/pinned-ca';
import { endpointOf } from '@roost/shared/server-address';
import type { ServerAccess } from '../runner/context.ts';

/** Begins a request on a connection of its own, which trusts only the cluster's CA. The caller ends it. */
export function requestTo({ url, caPem }: ServerAccess, options: http.RequestOptions): ClientRequest {
  const connection = { ...endpointOf(url), ...anyServerName, ca: caPem, agent: false };
  return (url.protocol === 'https:' ? https : http).request({ ...connection, ...options });
}
