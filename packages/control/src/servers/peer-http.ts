import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import { messageOf, RoostError } from '@roost/shared/errors';
import * as v from 'valibot';
import { peerPath } from './leadership.ts';

const maxBodyBytes = 1024 * 1024;
const refusedStatus = 403;

const refusalSchema = v.object({
  code: v.picklist(['invalid', 'unsupported', 'unauthenticated', 'forbidden', 'conflict', 'unavailable']),
  message: v.string(),
  hint: v.optional(v.string()),
});

export interface PeerCall<Answer> {
  readonly url: string;
  readonly verb: string;
  readonly body: object;
  readonly answer: v.GenericSchema<unknown, Answer>;
}

/** Rejects with a RoostError when the other server says no, and with any other error when it did not answer. */
export async function callPeer<Answer>(call: PeerCall<Answer>, options: https.RequestOptions): Promise<Answer> {
  return readAnswer(await sendToPeer(call, options), call.answer);
}

export async function sendToPeer(call: PeerCall<unknown>, options: https.RequestOptions): Promise<IncomingMessage> {
  const request = https.request(new URL(`${peerPath}${call.verb}`, call.url), { ...options, method: 'POST' });
  // A failure after the headers also fails the reading of the answer.
  request.on('error', () => {}).on('timeout', () => request.destroy(new Error('it did not answer in time')));
  request.end(JSON.stringify(call.body));
  const [response] = await once(request, 'response');
  return response;
}

export async function readAnswer<Answer>(
  response: IncomingMessage,
  schema: v.GenericSchema<unknown, Answer>,
): Promise<Answer> {
  if (response.statusCode === 200) return readMessage(response, schema);
  const { code, message, hint } = await readMessage(response, refusalSchema);
  throw new RoostError(code, message, { hint });
}

/** No error quotes the body, which may hold keys. */
export async function readMessage<Body>(
  message: IncomingMessage,
  schema: v.GenericSchema<unknown, Body>,
): Promise<Body> {
  let text = '';
  for await (const chunk of message.setEncoding('utf8')) {
    text += chunk;
    if (text.length > maxBodyBytes) throw new Error('its message is too large');
  }
  const body = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
  if (body.success) return body.output;
  throw new Error('its message is not one that this version of Roost knows');
}

/** Sends what the work gives, or why it failed. */
export async function answerPeer(response: ServerResponse, work: () => Promise<object>): Promise<void> {
  const [status, body] = await work().then(
    (answer) => [200, answer] as const,
    (error) => {
      const { code, hint } = error instanceof RoostError ? error : { code: 'unavailable', hint: undefined };
      return [code === 'unavailable' ? 503 : refusedStatus, { code, message: messageOf(error), hint }] as const;
    },
  );
  response.writeHead(status, { 'Content-Type': 'application/json', 'Cache-Control': 'no-store' });
  response.end(JSON.stringify(body));
}

export function verbOf(request: IncomingMessage): string {
  return request.url?.slice(peerPath.length) ?? '';
}

/** Whether asking again could not help. */
export function isFinal(error: unknown): error is RoostError {
  return error instanceof RoostError && error.code !== 'unavailable';
}
