import { once } from 'node:events';
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { RoostError } from '@roost/shared/errors';
import { readWithin } from '@roost/shared/read-within';
import { errorMediaType } from '@roost/shared/wire/common';
import type { WebSocket } from 'ws';
import { trusting } from './cluster-trust.ts';
import { notRoost, refusal, unanswered, unreachable } from './failures.ts';
import { Servers } from './servers.ts';
import { findTarget, type ServerFlags, type Target } from './target.ts';

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

/** A path under /v1, or one with its query. */
export type Route = string | { readonly path: string; readonly query: Query };

export interface Answer<T> {
  readonly value: T;
  /** To pass to `changed`. */
  readonly index: number;
}

/** The server's HTTP API. Its answers are trusted to have the shapes in `@roost/shared/wire`. */
export interface Api {
  get<T>(route: Route): Promise<T>;
  /** Bytes are sent as they are, and anything else as JSON. */
  put<T>(route: Route, body?: object): Promise<T>;
  delete<T>(route: Route): Promise<T>;
  /** A blocking query: answers once something is newer than the index, or after a while without news. */
  changed<T>(route: Route, index: number, signal: AbortSignal): Promise<Answer<T>>;
  /** The body as it arrives. The server must send something, if only a heartbeat, within each deadline. */
  stream(route: Route, method?: 'GET' | 'PUT' | 'DELETE'): Promise<IncomingMessage>;
  /** It is open, and paused. */
  socket(route: Route): Promise<WebSocket>;
}

interface Call {
  readonly method: string;
  readonly route: Route;
  readonly body?: object;
  readonly deadlineMs?: number;
  readonly signal?: AbortSignal;
}

export const maxAnswerBytes = 256 * 1024 * 1024;
const silenceMs = 30_000;
/** To connect and shake hands, when there are other servers to try. */
const greetingMs = 3000;
/** A server that has no leader says so within this time. */
const leaderWaitMs = 8000;

export async function connect(flags: ServerFlags): Promise<Api> {
  return apiAt(await findTarget(flags, process.env));
}

export function apiAt(target: Target): Api {
  const servers = new Servers(target);
  const answer = <T>(call: Call): Promise<Answer<T>> =>
    servers.ask(call.method === 'GET', (server) => answerTo<T>(server, call));
  const resultOf = async <T>(call: Call): Promise<T> => (await answer<T>(call)).value;
  // Only silence gives a hung server away, which is worth finding out soon when there is another.
  const [waitSeconds, graceMs] = target.others ? [2, leaderWaitMs] : [60, silenceMs];
  return {
    get: (route) => resultOf({ method: 'GET', route }),
    put: (route, body = {}) => resultOf({ method: 'PUT', route, body }),
    delete: (route) => resultOf({ method: 'DELETE', route }),
    changed: (route, index, signal) =>
      answer({
        method: 'GET',
        route: withQuery(route, { index, wait: `${waitSeconds}s` }),
        deadlineMs: waitSeconds * 1000 + graceMs,
        signal,
      }),
    stream: (route, method = 'GET') => servers.ask(method === 'GET', (server) => send(server, { method, route })),
    async socket(route): Promise<WebSocket> {
      const { openSocket } = await import('./socket.ts');
      return servers.ask(false, (server) => openSocket(server, pathOf(server, route), headersFor(server)));
    },
  };
}

export function withQuery(route: Route, query: Query): Exclude<Route, string> {
  return typeof route === 'string' ? { path: route, query } : { path: route.path, query: { ...route.query, ...query } };
}

async function answerTo<T>(target: Target, call: Call): Promise<Answer<T>> {
  const response = await send(target, call);
  const body = await readBody(target, call, response);
  try {
    return { value: JSON.parse(body), index: Number(response.headers['x-nomad-index']) || 1 };
  } catch {
    throw notRoost(target);
  }
}

async function send(target: Target, call: Call): Promise<IncomingMessage> {
  const { method, route, body, deadlineMs = silenceMs, signal } = call;
  const usesTls = target.url.protocol === 'https:';
  const headers = {
    ...headersFor(target),
    ...(body && { 'Content-Type': body instanceof Uint8Array ? 'application/octet-stream' : 'application/json' }),
  };
  const path = pathOf(target, route);
  const request = (usesTls ? https : http).request(target.url, {
    method,
    path,
    headers,
    ...(usesTls && trusting(target.caCert)),
    timeout: deadlineMs,
    signal,
  });
  request.on('timeout', () => request.destroy(new Error(`no answer for ${deadlineMs / 1000}s`)));
  // Once the response has begun, it reports a broken connection itself.
  request.on('error', () => {});
  const isConnected = watchConnection(request, target);
  request.end(body instanceof Uint8Array ? body : body && JSON.stringify(body));
  const [response]: IncomingMessage[] = await once(request, 'response').catch((error) => {
    throw method !== 'GET' && isConnected() ? unanswered(target, error) : unreachable(target, error);
  });
  if (response?.statusCode === 200) return response;
  throw refusal(target, response?.statusCode ?? 0, response ? await readBody(target, call, response) : '');
}

function headersFor({ token }: Target): Record<string, string> {
  return { Accept: `${errorMediaType}, application/json`, ...(token && { 'X-Nomad-Token': token }) };
}

/** Until the connection is made, nothing of the request has left. */
function watchConnection(request: ClientRequest, { url, others }: Target): () => boolean {
  let isConnected = false;
  const giveUp = (): void => {
    if (others && !isConnected) request.destroy(new Error(`no answer for ${greetingMs / 1000}s`));
  };
  setTimeout(giveUp, greetingMs).unref();
  request.once('socket', (socket) => {
    isConnected = request.reusedSocket;
    if (isConnected) return;
    socket.once(url.protocol === 'https:' ? 'secureConnect' : 'connect', () => {
      isConnected = !socket.destroyed;
    });
  });
  return () => isConnected;
}

async function readBody(target: Target, { method }: Call, response: IncomingMessage): Promise<string> {
  const declaredBytes = Number(response.headers['content-length']) || 0;
  const check = (bytes: number): void => {
    if (Math.max(bytes, declaredBytes) <= maxAnswerBytes) return;
    const message = `The answer from ${target.url.origin} is over the limit of ${maxAnswerBytes / 1024 / 1024} MiB.`;
    throw new RoostError('too-large', message, { hint: 'Ask about one namespace or job, and check the address.' });
  };
  try {
    return (await readWithin(response, check)).toString();
  } catch (error) {
    if (error instanceof RoostError) throw error;
    throw method === 'GET' ? unreachable(target, error) : unanswered(target, error);
  }
}

function pathOf(target: Target, route: Route): string {
  const { path, query } = withQuery(route, {});
  const given = Object.entries({ namespace: target.namespace, ...query }).filter(([, value]) => value !== undefined);
  const search = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)]));
  return `${target.url.pathname.replace(/\/$/, '')}/v1${path}${search.size > 0 ? `?${search}` : ''}`;
}
