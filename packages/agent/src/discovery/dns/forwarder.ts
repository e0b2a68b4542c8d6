import { randomBytes } from 'node:crypto';
import dgram from 'node:dgram';
import { on, once } from 'node:events';
import net from 'node:net';
import type { SocketAddress } from '@roost/shared/socket-address';
import { framed, messagesOf } from './frames.ts';
import type { Transport } from './responder.ts';

const mostInFlight = 256;
/** Shared among the servers, so that the last is tried before a client's usual 5 s are over. */
const deadlineMs = 4500;
const headerBytes = 12;
/** SERVFAIL, NOTIMP and REFUSED: another server may do better. */
const unhelpfulCodes = [2, 4, 5];

/** Passes questions on as they are, so that every kind of record and DNSSEC get through. It caches nothing. */
export class Forwarder {
  readonly #upstreams: () => readonly SocketAddress[];
  readonly #inFlight = new Map<string, Promise<Buffer>>();

  constructor(upstreams: () => readonly SocketAddress[]) {
    this.#upstreams = upstreams;
  }

  /** Equal questions share one exchange. That also ends a loop through an upstream server that asks us back. */
  async forward(query: Buffer, transport: Transport): Promise<Buffer> {
    const key = transport + query.toString('latin1', 2);
    let exchange = this.#inFlight.get(key);
    if (!exchange) {
      if (this.#inFlight.size >= mostInFlight) throw new Error('Too many questions wait for an answer.');
      exchange = this.#ask(withId(randomBytes(2), query), transport).finally(() => this.#inFlight.delete(key));
      this.#inFlight.set(key, exchange);
    }
    return withId(query, await exchange);
  }

  async #ask(query: Buffer, transport: Transport): Promise<Buffer> {
    const upstreams = this.#upstreams();
    let reply: Buffer | undefined;
    for (const upstream of upstreams) {
      const signal = AbortSignal.timeout(Math.ceil(deadlineMs / upstreams.length));
      reply = (await firstReply(query, exchanges[transport](query, upstream, signal)).catch(() => undefined)) ?? reply;
      if (reply && !unhelpfulCodes.includes(reply.readUInt8(3) & 0xf)) break;
    }
    if (!reply) throw new Error('No upstream server answers.');
    return reply;
  }
}

function withId(source: Buffer, message: Buffer): Buffer {
  return Buffer.concat([source.subarray(0, 2), message.subarray(2)]);
}

async function firstReply(query: Buffer, messages: AsyncIterable<Buffer>): Promise<Buffer | undefined> {
  for await (const message of messages) {
    if (message.length >= headerBytes && message.readUInt16BE() === query.readUInt16BE()) return message;
  }
  return undefined;
}

type Exchange = (query: Buffer, upstream: SocketAddress, signal: AbortSignal) => AsyncIterable<Buffer>;

/** Each question has a socket of its own, so that its port is as hard to guess as its id. */
const exchanges: Record<Transport, Exchange> = {
  async *udp(query, { address, port }, signal): AsyncIterable<Buffer> {
    const socket = dgram.createSocket(net.isIPv6(address) ? 'udp6' : 'udp4').on('error', () => {});
    try {
      socket.connect(port, address);
      await once(socket, 'connect', { signal });
      socket.send(query);
      for await (const [message] of on(socket, 'message', { signal })) yield message;
    } finally {
      socket.close();
    }
  },
  tcp(query, { address, port }, signal): AsyncIterable<Buffer> {
    const socket = net.connect({ host: address, port, signal });
    socket.write(framed(query));
    return messagesOf(socket);
  },
};
