import { type ErrorCode, type Notice, RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { errorMediaType } from '@roost/shared/wire/common';
import type { WireError } from '@roost/shared/wire/error';
import { answerPieceBytes, type Pace } from './held-answers.ts';
import { LongList } from './long-list.ts';
import type { Freshness, Reply } from './route.ts';
import { noticeText, wireNotice } from './wire/notice.ts';

const leading: Freshness = { hasLeader: true, lastContactMs: 0 };

/** Turns every reply, and every error, into HTTP. */
export function respond(request: Request, reply: Reply, log: Logger, freshness = leading, pace?: Pace): Response {
  const headers = new Headers({ 'X-Content-Type-Options': 'nosniff', 'Cache-Control': 'no-store' });
  if (reply.kind === 'stream') {
    headers.set('Content-Type', reply.contentType);
    headers.set('Transfer-Encoding', 'chunked');
    for (const [name, value] of Object.entries(reply.headers ?? {})) headers.set(name, value);
    return new Response(reply.body, { headers });
  }
  if (reply.index !== undefined) headers.set('X-Nomad-Index', String(reply.index));
  if (reply.index !== undefined || freshness !== leading) {
    headers.set('X-Nomad-KnownLeader', String(freshness.hasLeader));
    headers.set('X-Nomad-LastContact', String(Math.round(freshness.lastContactMs)));
  }
  if (reply.kind === 'error') return errorResponse(request, reply.error, headers, log);
  if (reply.nextToken) headers.set('X-Nomad-NextToken', reply.nextToken);
  if (reply.warnings) headers.set('X-Roost-Warnings', asHeader(reply.warnings));
  headers.set('Content-Type', 'application/json');
  const pretty = new URL(request.url).searchParams.get('pretty');
  const isPretty = pretty !== null && pretty !== 'false' && pretty !== '0';
  // Nobody would read the pieces of an answer to HEAD, whose headers are all that is wanted.
  if (reply.body instanceof LongList && request.method === 'HEAD') return new Response(null, { headers });
  if (reply.body instanceof LongList && pace && !isPretty) {
    headers.set('Transfer-Encoding', 'chunked');
    return new Response(pace(reply.body), { headers });
  }
  const text = isPretty ? `${JSON.stringify(reply.body, null, 4)}\n` : JSON.stringify(reply.body);
  const status = reply.isConflict ? statuses.conflict : 200;
  if (!pace || (text?.length ?? 0) <= answerPieceBytes) return new Response(text, { status, headers });
  const bytes = Buffer.from(text);
  headers.set('Content-Length', String(bytes.length));
  return new Response(pace(bytes), { status, headers });
}

/** Escaped, 2 KiB take at most 6, which proxies and clients accept in a header. */
function asHeader(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString('utf8', 0, 2048));
}

/** Nomad answers 403 to a missing token as well as to a wrong one. */
const statuses: Readonly<Record<ErrorCode | 'internal', number>> = {
  invalid: 400,
  unsupported: 400,
  unauthenticated: 403,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  internal: 500,
  unavailable: 503,
};

const internalError = {
  code: 'internal',
  message: 'The server failed on this request, which is a bug in Roost.',
  hint: "The details are in the server's log.",
  others: [],
} as const;

function errorResponse(request: Request, error: unknown, headers: Headers, log: Logger): Response {
  if (!(error instanceof RoostError) && !request.signal.aborted) {
    log.error({ err: error, method: request.method, path: new URL(request.url).pathname }, 'A request failed');
  }
  const problem = error instanceof RoostError ? error : internalError;
  const status = statuses[problem.code];
  if (request.headers.get('accept')?.includes(errorMediaType)) {
    const body: WireError = { Code: problem.code, ...wireNotice(problem), Others: problem.others.map(wireNotice) };
    headers.set('Content-Type', errorMediaType);
    return new Response(JSON.stringify(body), { status, headers });
  }
  const notices: readonly Notice[] = [problem, ...problem.others];
  headers.set('Content-Type', 'text/plain; charset=utf-8');
  return new Response(notices.map(noticeText).join('\n'), { status, headers });
}
