import type { WebSocket } from '../edges/ws.ts';
import { Random } from '../random.ts';
import type { Lifetime, Machine, Surroundings } from './machine.ts';
import type { Server } from './server.ts';

const dialDeadlineMs = 10_000;
const repeatable = /^\{"type":"(desired|reports|host-report|facts)"/;

/** The network between one node and the server. As on TCP, a lost frame takes all that follow it on its socket. */
export class Uplink {
  /** Until then nothing passes. What was sent meanwhile comes late. */
  cutUntilMs = 0;
  slowUntilMs = 0;
  repeatsUntilMs = 0;
  /** How many more frames pass before one is lost. */
  framesUntilLoss = Number.POSITIVE_INFINITY;
  readonly node: Machine;
  readonly random: Random;
  readonly #server: Server;
  #pipes: Pipe[] = [];

  constructor(node: Machine, server: Server, { seed }: Surroundings) {
    this.node = node;
    this.#server = server;
    this.random = new Random(seed, `${node.name} uplink`);
  }

  /** As when a router forgets the connection: neither end is told. */
  dropSilently(): void {
    for (const pipe of this.#pipes) pipe.isBroken = true;
  }

  dial(client: WebSocket, url: URL, authorization: string): void {
    const { program, timeline } = this.node;
    const delayMs = this.delayMs();
    const giveUp = program.after(dialDeadlineMs, () => client.failToOpen('Opening handshake has timed out'));
    timeline.after(delayMs, () => {
      if (!program.isAlive || client.readyState !== client.CONNECTING) return;
      const refuse = (why: string): void => void program.after(1, () => client.failToOpen(why));
      this.#server.upgrade(url, authorization, refuse, (accepted) => {
        const up = new Pipe(this, `${this.node.name} sends`, accepted, this.#server.program);
        const down = new Pipe(this, `${this.node.name} is sent`, client, program);
        this.#pipes = [up, down];
        client.attach(up, program);
        accepted.attach(down, this.#server.program);
        down.carry(() => {
          giveUp();
          client.open();
        });
      });
    });
  }

  delayMs(): number {
    const { nowMs } = this.node.timeline;
    return Math.max(0, this.cutUntilMs - nowMs) + this.random.between(1, nowMs < this.slowUntilMs ? 6000 : 8);
  }
}

/** One direction of one socket. */
export class Pipe {
  isBroken = false;
  readonly far: WebSocket;
  readonly #uplink: Uplink;
  readonly #label: string;
  readonly #reader: Lifetime;
  readonly #desiredSets: string[] = [];
  #lastArrivalMs = 0;

  constructor(uplink: Uplink, label: string, far: WebSocket, reader: Lifetime) {
    this.#uplink = uplink;
    this.#label = label;
    this.far = far;
    this.#reader = reader;
  }

  carry(arrive: () => void): void {
    if (this.isBroken) return;
    const { nowMs } = this.#uplink.node.timeline;
    this.#lastArrivalMs = Math.max(this.#lastArrivalMs, nowMs + this.#uplink.delayMs());
    this.#reader.after(this.#lastArrivalMs - nowMs, arrive);
  }

  carryFrame(text: string): void {
    const uplink = this.#uplink;
    const { trace, timeline } = uplink.node;
    trace.detail(() => `${this.#label} ${text}`);
    if (/^\{"type":"error".*Malformed frame/.test(text)) trace.fail('every frame is well formed', text);
    if (uplink.framesUntilLoss-- === 0) this.isBroken = true;
    if (this.isBroken) {
      trace.count('network: frame lost');
      return;
    }
    this.carry(() => this.far.receive('message', text));
    trace.count(this.#lastArrivalMs - timeline.nowMs > 1000 ? 'network: frame late' : 'network: frame on time');
    const kind = repeatable.exec(text)?.[1];
    if (kind === 'desired') this.#desiredSets.push(text);
    if (!kind || timeline.nowMs >= uplink.repeatsUntilMs) return;
    // Only a desired set carries a stamp, and so may come again after a newer one.
    const repeated = kind === 'desired' ? uplink.random.pick(this.#desiredSets) : text;
    trace.count(repeated === text ? 'network: frame repeated' : 'network: stale desired set repeated');
    this.carry(() => this.far.receive('message', repeated));
  }
}
