import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import type { HttpBindings } from '@hono/node-server';
import type { Clock } from '@roost/shared/clock';
import type { Leader, Leadership } from '../servers/leadership.ts';
import { endToEnd, isRead, notLeaderStatus, relayedHeaders } from './handshake.ts';

export type OtherLeader = Extract<Leader, { kind: 'other' }>;

/** `unsent`: the leader has not acted on it and never will. `lost`: it may have. */
export type Fate = 'answered' | 'unsent' | 'lost';

/** A leader that hands over still answers the writes that it has taken, which is better than an unknown outcome. */
export const lastAnswerMs = 1000;

/** Passes HTTP requests to the leader and its answers back, as streams. */
export class Forwarder {
  readonly #leadership: Leadership;
  readonly #clock: Clock;
  /** The timeout closes only idle connections. */
  readonly #agent = new https.Agent({ keepAlive: true, maxFreeSockets: 16, timeout: 30_000 });

  constructor(leadership: Leadership, clock: Clock) {
    this.#leadership = leadership;
    this.#clock = clock;
  }

  /** Resolves once the answer has begun, or cannot come. The leader has `patienceMs` to acknowledge the request. */
  forward(leader: OtherLeader, { incoming, outgoing }: HttpBindings, patienceMs: number): Promise<Fate> {
    const upstream = https.request(leader.url, {
      ...this.#leadership.peers?.tls,
      agent: this.#agent,
      method: incoming.method,
      path: incoming.url,
      headers: relayedHeaders(incoming),
    });
    let isAcknowledged = false;
    const drop = (): void => void upstream.destroy();
    let cancelDrop = this.#clock.after(patienceMs, drop);
    const stopListening = this.#leadership.onChange(() => {
      stopListening();
      if (isAcknowledged && !isRead(incoming)) cancelDrop = this.#clock.after(lastAnswerMs, drop);
      else drop();
    });
    outgoing.once('close', drop);

    return new Promise((resolve) => {
      upstream.once('continue', () => {
        isAcknowledged = true;
        cancelDrop();
        if (!isRead(incoming)) incoming.pipe(upstream);
      });
      upstream.once('response', (response) => {
        if (response.statusCode === notLeaderStatus) return drop();
        if (!isAcknowledged) cancelDrop();
        passBack(upstream, response, outgoing);
        resolve('answered');
      });
      // Whatever the error, 'close' follows, and only how far the request had come matters.
      upstream.on('error', () => {});
      upstream.once('close', () => {
        cancelDrop();
        stopListening();
        outgoing.off('close', drop);
        if (isAcknowledged) incoming.unpipe(upstream).resume();
        resolve(isAcknowledged ? 'lost' : 'unsent');
      });
      if (isRead(incoming)) upstream.end();
      else upstream.flushHeaders();
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}

/** An answer that breaks off does so for the caller too, who must not take it for whole. */
function passBack(upstream: ClientRequest, response: IncomingMessage, outgoing: ServerResponse): void {
  outgoing.writeHead(response.statusCode ?? 502, endToEnd(response.headers));
  // A followed log may have nothing to say for a long time.
  if (response.headers['content-length'] === undefined) outgoing.flushHeaders();
  pipeline(response, outgoing, () => {
    if (!upstream.writableEnded) upstream.destroy();
  });
}
