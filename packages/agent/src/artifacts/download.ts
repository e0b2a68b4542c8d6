import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { RoostError } from '@roost/shared/errors';
import type { Artifact } from '@roost/shared/task-files';

const mostRedirects = 10;
const longestSilenceMs = 60_000;

/** Resolves with a successful response, whose body is the caller's to read. */
export async function download(
  first: URL,
  { headers, isInsecure }: Pick<Artifact, 'headers' | 'isInsecure'>,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  let url = first;
  for (let redirects = 0; redirects <= mostRedirects; redirects++) {
    // Headers often hold a token, which is not for whoever the first host points to.
    const isTrusted = url.origin === first.origin || (url.protocol === 'https:' && url.host === first.host);
    const response = await get(url, {
      headers: { 'User-Agent': 'roost', ...(isTrusted ? headers : {}) },
      rejectUnauthorized: !isInsecure,
      agent: false,
      signal,
    });
    const { statusCode: status = 0 } = response;
    if (status >= 200 && status < 300) return response;
    response.destroy();
    const { location } = response.headers;
    if (status < 300 || status >= 400 || !location) {
      const mayPass = status >= 500 || status === 408 || status === 429;
      throw new RoostError(mayPass ? 'unavailable' : 'invalid', `${url.host} answered with HTTP ${status}`);
    }
    const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    if (!next || !/^https?:$/.test(next.protocol)) {
      throw new RoostError('invalid', `${url.host} redirects to something other than http:// or https://`);
    }
    url = next;
  }
  throw new RoostError('invalid', `it is redirected more than ${mostRedirects} times`);
}

/** A user and password in the URL become basic authentication. */
function get(url: URL, options: https.RequestOptions): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).get(url, options, resolve).on('error', reject);
    request.setTimeout(longestSilenceMs, () => request.destroy(new Error(`${url.host} was silent for a minute`)));
  });
}
