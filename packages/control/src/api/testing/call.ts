import { once } from 'node:events';
import http from 'node:http';

export interface Options {
  method?: string;
  /** Sent as it is when it is text or bytes, and otherwise as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Resolves once the response's headers have come. */
export async function open(url: string, { method, body, headers, signal }: Options = {}) {
  const request = http.request(url, {
    method: method ?? (body === undefined ? 'GET' : 'PUT'),
    headers,
    signal,
    agent: false,
  });
  request.end(body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  const [response] = await once(request, 'response');
  request.on('error', () => {});
  return response as http.IncomingMessage;
}

export async function call(url: string, options?: Options) {
  const response = await open(url, options);
  const text = Buffer.concat(await response.toArray()).toString();
  const { statusCode: status, headers } = response;
  const body: any = text && headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
  return { status, headers, text, body, index: Number(headers['x-nomad-index']) };
}
