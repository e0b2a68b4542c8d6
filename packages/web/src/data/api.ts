import { messageOf } from '@roost/shared/errors';
import { errorMediaType } from '@roost/shared/wire/common';
import type { WireError } from '@roost/shared/wire/error';
import { noteServerTime } from './clock.ts';
import { createStore } from './store.ts';

/** Every failure of a request. One that never reached the server has the status 0 and the code "unavailable". */
export class ApiError extends Error {
  constructor(
    readonly wire: WireError,
    readonly status = 0,
    /** What a refusal sent in place of an error, such as the variable that is in the way. */
    readonly body?: unknown,
  ) {
    super(wire.Message);
  }
}

/** An error in the page's own words. */
export function failure(Code: WireError['Code'], Message: string, Hint = ''): ApiError {
  return new ApiError({ Code, Message, Hint, Others: [] });
}

/** The latest answer that said that our token is no good. */
export const refusal = createStore<ApiError | undefined>(undefined);

export const tokenKey = 'roost.token.v1';
const deadlineMs = 60_000;

/** Empty when there is none, as on a dev server. */
export function token(): string {
  return localStorage.getItem(tokenKey) ?? '';
}

/** Paths start after /v1, and include their query. */
export function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return ask('GET', path, undefined, signal);
}

export function put<T>(path: string, body?: unknown): Promise<T> {
  return ask('PUT', path, body);
}

export function remove<T>(path: string): Promise<T> {
  return ask('DELETE', path);
}

export async function openStream(path: string, signal: AbortSignal): Promise<ReadableStream<Uint8Array>> {
  return (await send('GET', path, undefined, signal)).body ?? new Blob().stream();
}

export function asApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : failure('internal', messageOf(error));
}

async function ask<T>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const deadline = AbortSignal.timeout(deadlineMs);
  const response = await send(method, path, body, signal ? AbortSignal.any([signal, deadline]) : deadline);
  const text = await response.text().catch(() => unanswered(method));
  return text ? JSON.parse(text) : (undefined as T);
}

async function send(method: string, path: string, body: unknown, signal: AbortSignal): Promise<Response> {
  const secret = token();
  const headers = { Accept: errorMediaType, ...(secret && { 'X-Nomad-Token': secret }) };
  const request = { method, headers, signal, body: JSON.stringify(body) };
  const response = await window.fetch(`/v1${path}`, request).catch(() => unanswered(method));
  noteServerTime(response.headers.get('date'));
  if (response.ok) return response;
  const error = await errorIn(response);
  if (error.wire.Code === 'unauthenticated' && secret === token()) refusal.set(error);
  throw error;
}

async function errorIn(response: Response): Promise<ApiError> {
  const { status, headers } = response;
  const body = await response.json().catch(() => undefined);
  if (body && headers.get('content-type') === errorMediaType) return new ApiError(body, status);
  const Code = status === 409 ? 'conflict' : 'unavailable';
  const Message = status === 409 ? 'It has been changed meanwhile.' : `The server answered with the status ${status}.`;
  return new ApiError({ Code, Message, Hint: '', Others: [] }, status, body);
}

function unanswered(method: string): never {
  const hint = method === 'GET' ? '' : 'It may still have got the request. Check before you try again.';
  throw failure('unavailable', 'The server did not answer.', hint);
}
