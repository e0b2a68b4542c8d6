import { messageOf, RoostError } from '@roost/shared/errors';
import type { Member } from '../etcd/member.ts';
import type { Host } from './host.ts';
import type { MembershipFile } from './membership.ts';
import { responseTo } from './orders.ts';
import type { Ping, Pong } from './peer-protocol.ts';

/** Long enough for autopilot to turn to another standby. */
const problemLastsMs = 30_000;

/** Brings this server's etcd member, and its membership file, in line with the leader's latest ping. */
export class MemberKeeper {
  readonly #host: Host;
  readonly #member: Member;
  readonly #file: MembershipFile;
  #turn: Promise<void> = Promise.resolve();
  #pending: Ping | undefined;
  #problem: { readonly text: string; readonly atMs: number } | undefined;

  constructor(host: Host, member: Member, file: MembershipFile) {
    this.#host = host;
    this.#member = member;
    this.#file = file;
    member.on('gone', (end) => end === 'removed' && this.#inTurn(() => this.#dropIfRemoved()));
  }

  get problem(): string | undefined {
    const isFresh = this.#problem && this.#host.clock.monotonicMs() - this.#problem.atMs < problemLastsMs;
    return isFresh ? this.#problem?.text : undefined;
  }

  /** Returns at once. Pings that arrive during the work replace each other. */
  obey(ping: Ping): void {
    const isQueued = this.#pending !== undefined;
    this.#pending = ping;
    if (!isQueued) this.#inTurn(() => this.#catchUp());
  }

  report({ member: order }: Ping): Pong['member'] {
    if (!order) return undefined;
    const isHeld = this.#file.current.member?.id === order.id;
    const { state } = this.#member;
    if (isHeld ? state === 'lost-data' : order.hasStarted) return { id: order.id, state: 'lost' };
    return { id: order.id, state: isHeld && state === 'serving' ? 'running' : 'down' };
  }

  async close(): Promise<void> {
    this.#pending = undefined;
    await this.#turn;
    await this.#member.stop();
  }

  #inTurn(work: () => Promise<void>): void {
    this.#turn = this.#turn.then(work).catch((error) => {
      const text = [messageOf(error), error instanceof RoostError ? error.hint : ''].join(' ').trim();
      if (text !== this.problem) this.#host.log.error({ reason: text }, "Cannot follow the leader's orders");
      this.#problem = { text, atMs: this.#host.clock.monotonicMs() };
    });
  }

  async #catchUp(): Promise<void> {
    const ping = this.#pending;
    this.#pending = undefined;
    if (!ping) return;
    const { member: order, stamp, servers } = ping;
    const response = responseTo(order, this.#file.current.member?.id);
    if (response !== 'none') await this.#drop();
    // Only now, or a crash could leave a member from before a recovery under the generation after it.
    await this.#file.amend({ servers, generation: stamp.generation });
    if (!order || response !== 'start') return;
    await this.#file.amend({ member: { id: order.id, term: stamp.term } });
    this.#host.log.info('Starting an etcd member, to become a voter');
    await this.#member.start({ kind: 'join', members: order.members });
  }

  async #dropIfRemoved(): Promise<void> {
    if (this.#member.state === 'removed') await this.#drop();
  }

  async #drop(): Promise<void> {
    if (this.#file.current.member) this.#host.log.info("Deleting this server's etcd member; it is a standby now");
    await this.#member.wipe();
    await this.#file.amend({ member: undefined });
  }
}
