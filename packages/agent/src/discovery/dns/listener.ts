import { randomBytes } from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';
import net from 'node:net';
import { pipeline } from 'node:stream/promises';
import type { SocketAddress } from '@roost/shared/socket-address';
import { framed, messagesOf } from './frames.ts';
import { respond, type Sources } from './responder.ts';

export interface Listener {
  close(): void;
}

export interface DnsListener extends Listener {
  /** Whether a datagram that this host sends there comes to this listener. */
  isReachedAt(door: SocketAddress): Promise<boolean>;
}

const knockDeadlineMs = 1000;
const mostConnections = 128;
const mostOpenQuestions = 1024;
const idleDeadlineMs = 10_000;

/** Answers over UDP and TCP. Rejects, with neither open, if it cannot bind both. */
export async function listenForDns({ address, port }: SocketAddress, sources: Sources): Promise<DnsListener> {
  const knock = randomBytes(8);
  let openQuestions = 0;
  const udp = dgram.createSocket(net.isIPv6(address) ? 'udp6' : 'udp4', (message, client) => {
    if (message.equals(knock)) return void udp.emit('knock');
    if (openQuestions >= mostOpenQuestions) return;
    openQuestions += 1;
    respond(message, 'udp', client.address, sources)
      .then((reply) => reply && udp.send(reply, client.port, client.address))
      // The socket has closed meanwhile, or the question cannot be written back. The client asks again.
      .catch(() => {})
      .finally(() => openQuestions--);
  });

  const connections = new Set<net.Socket>();
  const tcp = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    connections.add(socket);
    socket.setTimeout(idleDeadlineMs, () => socket.destroy()).on('close', () => connections.delete(socket));
    pipeline(repliesTo(socket, sources), socket).catch(() => socket.destroy());
  });
  tcp.maxConnections = mostConnections;

  const close = (): void => {
    udp.close();
    tcp.close();
    for (const socket of connections) socket.destroy();
  };
  try {
    await once(udp.bind(port, address), 'listening');
    await once(tcp.listen(port, address), 'listening');
  } catch (error) {
    close();
    throw error;
  }
  // A reply that cannot be sent, or a connection that cannot be accepted, concerns one client.
  for (const socket of [udp, tcp]) socket.on('error', () => {});
  return { close, isReachedAt: (door) => knockAt(door, knock, udp) };
}

/** From a new port each time, since the kernel goes on translating a known flow after its rule has gone. */
function knockAt({ address, port }: SocketAddress, knock: Buffer, listener: dgram.Socket): Promise<boolean> {
  return new Promise((resolve) => {
    const sender = dgram.createSocket('udp4');
    const finish = (isHeard = true): void => {
      clearTimeout(deadline);
      listener.off('knock', finish);
      sender.close();
      resolve(isHeard);
    };
    const deadline = setTimeout(finish, knockDeadlineMs, false);
    listener.on('knock', finish);
    sender.on('error', () => {}).send(knock, port, address);
  });
}

async function* repliesTo(socket: net.Socket, sources: Sources): AsyncGenerator<Buffer> {
  for await (const message of messagesOf(socket.iterator({ destroyOnReturn: false }))) {
    const reply = await respond(message, 'tcp', socket.remoteAddress ?? '', sources);
    if (!reply) return;
    yield framed(reply);
  }
}
