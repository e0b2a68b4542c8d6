import type { ServerResponse } from 'node:http';
import type { Caller } from '../access/caller.ts';
import { identify, watcherOf, whenRefused } from './access.ts';
import { type Pace, piecesOf } from './held-answers.ts';
import { visibleTo } from './job-secrets.ts';
import { readQuery } from './query.ts';
import type { ApiParts, Reply, Route } from './route.ts';
import { checkScope } from './route-scope.ts';

export interface Arrival {
  readonly route: Route;
  readonly request: Request;
  readonly id: string;
  readonly outgoing: ServerResponse;
  readonly pace?: Pace;
}

/** Hands a request to its route if the caller may make it, and for only as long as they may. */
export async function admit(parts: ApiParts, arrival: Arrival): Promise<Reply> {
  const { route, request, id, outgoing, pace = (answer) => ReadableStream.from(piecesOf(answer)) } = arrival;
  const level = route.access;
  const caller = identify(parts, request.headers, level);
  const query = readQuery(request, (namespace) => level !== 'public' && caller.may(level, namespace));
  const hangUp = (): void => outgoing.socket?.destroySoon();
  const whenOver = (callback: () => void): void =>
    void (outgoing.destroyed ? callback() : outgoing.once('close', callback));
  const call = { ...parts, watcher: watcherOf(parts), caller, request, id, query, hangUp, whenOver, pace };
  if (level === 'public' || (caller.holder.kind === 'owner' && !caller.holder.isSession)) return route.handle(call);

  const check = (asker: Caller): void => checkScope(asker, parts.cluster.state, { route, level, id, query });
  check(caller);
  const shown = (reply: Reply): Reply =>
    reply.kind === 'json' ? { ...reply, body: visibleTo(caller, reply.body) } : reply;
  if (route.method !== 'GET') return shown(await route.handle(call));

  const checkAgain = (): void => check(identify(parts, request.headers, level));
  const over = new AbortController();
  const signal = AbortSignal.any([request.signal, over.signal]);
  let isStreaming = false;
  outgoing.once('close', () => over.abort());
  void whenRefused(parts, caller, checkAgain, signal).then((refusal) => {
    over.abort();
    if (refusal && isStreaming) outgoing.destroy();
  });
  const { url, method, headers } = request;
  const watched = new Request(url, { method, headers, signal });
  // A request's signal follows the one that it was given only for as long as something holds the request.
  outgoing.once('close', () => watched);
  const reply = await route.handle({ ...call, request: watched }).finally(checkAgain);
  isStreaming = reply.kind === 'stream';
  return shown(reply);
}
