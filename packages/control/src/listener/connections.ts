import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Logger } from '@roost/shared/log';

/** Every agent of a large cluster may be in its handshake at once. */
export const maxIdleConnections = 8192;

interface Connection {
  readonly socket: Socket;
  /** The server is at work for it. That lasts only for a caller who has been let in. */
  isServed(): boolean;
}

/**
 * A listener's connections. When there are too many, the one that has been idle for longest makes room, so those who
 * connect and say nothing, or say it slowly, keep nobody out.
 */
export class Connections {
  readonly #capacity: number;
  readonly #log: Logger;
  /** By their two ends, which a TLS socket shares with the one beneath it. */
  readonly #all = new Map<string, Connection>();
  /** Oldest first. One that turns out to be served is taken off, and returns when its answer ends. */
  readonly #perhapsIdle = new Set<string>();
  #hasWarned = false;

  constructor(server: Server, capacity: number, log: Logger) {
    this.#capacity = capacity;
    this.#log = log;
    server.on('connection', (socket: Socket) => this.#add(socket));
    server.on('request', (request: IncomingMessage, response: ServerResponse) => {
      const key = keyOf(request.socket);
      this.#note(key, () => request.complete && !response.writableEnded);
      response.once('close', () => this.#markIdle(key));
    });
    server.on('upgrade', ({ socket }: IncomingMessage) => {
      const key = keyOf(socket);
      this.#note(key, () => !socket.writableEnded);
      socket.once('finish', () => this.#markIdle(key));
    });
  }

  destroyAll(): void {
    for (const { socket } of this.#all.values()) socket.destroy();
  }

  #add(socket: Socket): void {
    if (socket.remotePort === undefined) {
      socket.destroy();
      return;
    }
    const key = keyOf(socket);
    this.#all.get(key)?.socket.destroy();
    this.#all.set(key, { socket, isServed: () => false });
    this.#markIdle(key);
    socket.once('close', () => this.#all.get(key)?.socket === socket && this.#forget(key));
    for (const oldest of this.#perhapsIdle) {
      if (this.#all.size <= this.#capacity && this.#perhapsIdle.size <= maxIdleConnections) break;
      if (this.#all.get(oldest)?.isServed()) this.#perhapsIdle.delete(oldest);
      else this.#evict(oldest);
    }
  }

  #note(key: string, isServed: () => boolean): void {
    const connection = this.#all.get(key);
    if (connection) connection.isServed = isServed;
    this.#markIdle(key);
  }

  #markIdle(key: string): void {
    this.#perhapsIdle.delete(key);
    if (this.#all.has(key)) this.#perhapsIdle.add(key);
  }

  #evict(key: string): void {
    this.#all.get(key)?.socket.destroy();
    this.#forget(key);
    if (this.#hasWarned) return;
    this.#hasWarned = true;
    const limits = `${this.#capacity} in all, and ${maxIdleConnections} idle`;
    this.#log.warn(
      `Closing idle connections: this server holds ${limits}. If they are all wanted, raise its limit on open files (LimitNOFILE).`,
    );
  }

  #forget(key: string): void {
    this.#all.delete(key);
    this.#perhapsIdle.delete(key);
    if (this.#all.size < this.#capacity / 2 && this.#perhapsIdle.size < maxIdleConnections / 2) this.#hasWarned = false;
  }
}

function keyOf({ remoteAddress, remotePort, localAddress }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localAddress}`;
}
