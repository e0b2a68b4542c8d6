import { EventEmitter } from 'node:events';
import type { Lifetime } from '../machines/machine.ts';
import type { Pipe } from '../machines/uplink.ts';
import { hostAt } from './present.ts';

type Arrival = 'message' | 'ping' | 'pong' | 'close';

/** Stands in for the `ws` package's class, on both sides. */
export class WebSocket extends EventEmitter {
  static readonly OPEN = 1;
  readonly CONNECTING = 0;
  readonly OPEN = 1;
  readonly CLOSED = 3;
  readonly bufferedAmount = 0;
  readyState = 0;
  isPaused = false;
  #pipe: Pipe | undefined;
  #owner: Lifetime | undefined;
  readonly #unread: [Arrival, string | undefined][] = [];

  constructor(url?: URL, options?: { readonly headers: { readonly Authorization: string } }) {
    super();
    if (!url) return;
    const host = hostAt(`/${url.hostname}`);
    this.#owner = host.program;
    host.uplink.dial(this, url, options?.headers.Authorization ?? '');
  }

  send(text: string, onSent?: (error?: Error) => void): void {
    const error = this.readyState === this.OPEN ? undefined : new Error('WebSocket is not open');
    if (!error) this.#pipe?.carryFrame(text);
    if (onSent) this.#owner?.after(0, () => onSent(error));
  }

  ping(data = ''): void {
    this.#signal('ping', data);
  }

  pong(data?: string, _isMasked?: boolean, onSent?: () => void): void {
    this.#signal('pong', data);
    onSent?.();
  }

  close(): void {
    this.#hangUp();
  }

  terminate(): void {
    if (this.readyState === this.CONNECTING) this.failToOpen('WebSocket was closed before it was open');
    else this.#hangUp();
  }

  pause(): void {
    this.isPaused = true;
  }

  resume(): void {
    this.isPaused = false;
    if (this.#unread.length === 0) return;
    this.#owner?.after(0, () => {
      for (const [arrival, text] of this.#unread.splice(0)) this.receive(arrival, text);
    });
  }

  attach(pipe: Pipe, owner: Lifetime): void {
    this.#pipe = pipe;
    this.#owner = owner;
    // The kernel closes a dead program's sockets, unless it has died too.
    owner.onEnd((ending) => ending === 'killed' && this.#hangUp());
  }

  open(): void {
    if (this.readyState !== this.CONNECTING) return;
    this.readyState = this.OPEN;
    this.emit('open');
  }

  failToOpen(why: string): void {
    if (this.readyState !== this.CONNECTING) return;
    this.#owner?.after(0, () => this.emit('error', new Error(why)));
    this.#hangUp();
  }

  receive(arrival: Arrival, text?: string): void {
    if (this.readyState !== this.OPEN) return;
    if (this.isPaused || this.#unread.length > 0) this.#unread.push([arrival, text]);
    else if (arrival === 'close') this.#hangUp();
    else {
      if (arrival === 'ping') this.pong(text);
      this.emit(arrival, text, false);
    }
  }

  #signal(arrival: Arrival, data?: string): void {
    const pipe = this.#pipe;
    if (this.readyState !== this.CLOSED) pipe?.carry(() => pipe.far.receive(arrival, data));
  }

  #hangUp(): void {
    if (this.readyState === this.CLOSED) return;
    this.#signal('close');
    this.readyState = this.CLOSED;
    this.#owner?.after(0, () => this.emit('close', 1006, ''));
  }
}

/** What the simulated server hands the gateway in place of a TCP socket. */
export interface Upgrading {
  onAccepted(socket: WebSocket): void;
}

export class WebSocketServer {
  readonly #Socket: typeof WebSocket;

  constructor(options: { readonly WebSocket: typeof WebSocket }) {
    this.#Socket = options.WebSocket;
  }

  handleUpgrade(_request: unknown, upgrading: Upgrading, _head: unknown, accept: (socket: WebSocket) => void): void {
    const socket = new this.#Socket();
    upgrading.onAccepted(socket);
    socket.open();
    accept(socket);
  }

  close(): void {}
}
