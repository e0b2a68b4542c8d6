import { messageOf } from '@roost/shared/errors';
import { isHealthy } from '../autopilot/observe.ts';
import type { EtcdMember, MemberStatus } from '../etcd/messages.ts';
import type { Follower } from './follower.ts';
import type { GroupParts } from './group-parts.ts';
import { Pause } from './pause.ts';
import { nothingSchema } from './peer-protocol.ts';
import { pingIntervalMs, Term } from './term.ts';

/** A ping is overdue. No election ends much sooner than this after the leader's last word. */
export const overdueMs = pingIntervalMs + 250;
/** A member has led for this long and its server has said nothing. */
const hangMs = 3000;
/** Ends before `hangMs` can have passed for the others, who may have had their last ping a little earlier. */
const vouchMs = hangMs - 2 * pingIntervalMs;
/** After this, requests wait here for a leader rather than go to the silent one. */
const forgetLeaderMs = 5000;
const eagerForMs = 15_000;
const pollMs = { eager: 50, calm: 500 };
const statusDeadlineMs = 1000;
const mostMissedStatuses = 3;
const handOverDeadlineMs = 2000;

/** Leads while this server's member leads etcd's Raft, and only then. */
export class Succession {
  readonly #parts: GroupParts;
  readonly #follower: Follower;
  readonly #pause: Pause;
  readonly #closing = new AbortController();
  readonly #watching: Promise<void>;
  #term: Term | undefined;
  #ended: Promise<void> = Promise.resolve();
  #isHandingOver = false;
  #missedStatuses = 0;
  #raftLeader: { readonly id: string | undefined; readonly sinceMs: number } = { id: undefined, sinceMs: 0 };
  #lastFailure = '';

  constructor(parts: GroupParts, follower: Follower) {
    this.#parts = parts;
    this.#follower = follower;
    this.#pause = new Pause(parts.clock);
    parts.etcd.member.on('state', () => this.#pause.cutShort());
    this.#watching = this.#watch();
  }

  get term(): Term | undefined {
    return this.#term;
  }

  /** Looks at the member now, since the lead is about to move. */
  hurry(): void {
    this.#pause.cutShort();
  }

  stepDown(reason: string): void {
    if (!this.#term) return;
    this.#parts.log.info({ reason }, 'This server no longer leads');
    this.#ended = this.#term.end();
    this.#term = undefined;
  }

  /** Hands over first, if it leads. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#watching;
    const voters = (this.#term?.rollCall.sightings ?? []).filter(({ server }) => server.isVoter && !server.isLeader);
    const [heir] = voters
      .filter(({ server }) => !server.health.isSilent)
      .sort((a, b) => Number(isHealthy(b.server)) - Number(isHealthy(a.server)));
    if (heir?.member) {
      await this.#handOver(heir.member).catch((error) => this.#warn(error, 'Could not hand over before stopping'));
    }
    this.stepDown('it is stopping');
    await this.#ended;
  }

  async #watch(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const hasFailed = await this.#look().then(
        () => false,
        (error) => {
          this.#warn(error, 'Could not take the lead');
          return true;
        },
      );
      await this.#pause.wait(hasFailed ? pollMs.calm : this.#nextLookInMs(), signal);
    }
  }

  #nextLookInMs(): number {
    const { silenceMs } = this.#follower;
    if (this.#term || silenceMs > eagerForMs || this.#parts.etcd.member.state !== 'serving') return pollMs.calm;
    return this.#parts.seat.leader.kind === 'nobody' ? pollMs.eager : Math.max(pollMs.eager, overdueMs - silenceMs);
  }

  async #look(): Promise<void> {
    const { etcd, seat, clock } = this.#parts;
    const askedAtMs = clock.monotonicMs();
    if (this.#follower.silenceMs > forgetLeaderMs) seat.follow({ kind: 'nobody' });
    if (etcd.member.state !== 'serving') return this.stepDown('its etcd member has stopped');
    const status = await etcd.client.status({ timeoutMs: statusDeadlineMs }).catch(() => undefined);
    this.#missedStatuses = status ? 0 : this.#missedStatuses + 1;
    if (this.#missedStatuses >= mostMissedStatuses) this.stepDown('its etcd member does not answer');
    if (!status || this.#isHandingOver) return;
    if (status.leaderId !== status.memberId) {
      this.stepDown('its etcd member does not lead');
      return this.#unseatIfHung(status);
    }
    // Another may have led in between, and a claim settles that.
    if (this.#term?.rollCall.raftTerm !== status.raftTerm) this.stepDown('there was an election');
    seat.vouchUntil(askedAtMs + vouchMs);
    if (!this.#term && !this.#closing.signal.aborted) await this.#open(status.raftTerm);
  }

  async #open(raftTerm: number): Promise<void> {
    await this.#ended;
    const parts = {
      ...this.#parts,
      hearOwn: this.#follower.hear.bind(this.#follower),
      onDeposed: (): void => this.stepDown('another server has claimed the store'),
      handOver: (successor: EtcdMember): Promise<void> => this.#handOver(successor),
    };
    this.#term = await Term.open(parts, raftTerm);
    this.#term.begin();
    // The claim may have outlasted what was vouched for.
    this.hurry();
    this.#lastFailure = '';
    this.#parts.log.info({ term: raftTerm }, 'This server leads');
  }

  /** If etcd refuses, this server's member still leads, and the next look opens a new term. */
  async #handOver(successor: EtcdMember): Promise<void> {
    const { etcd, peers, seat } = this.#parts;
    const stamp = this.#term?.rollCall.stamp;
    if (!stamp) return;
    this.#isHandingOver = true;
    try {
      this.stepDown('it is handing over');
      void peers.callAll(this.#follower.others, { verb: 'resign', body: stamp, answer: nothingSchema });
      await this.#ended;
      await etcd.client.moveLeader(successor.id, { timeoutMs: handOverDeadlineMs });
    } finally {
      this.#isHandingOver = false;
      this.hurry();
    }
    await seat.whenLed(handOverDeadlineMs);
  }

  async #unseatIfHung({ leaderId, memberId, isLearner }: MemberStatus): Promise<void> {
    const { etcd, peers, clock, log } = this.#parts;
    const nowMs = clock.monotonicMs();
    if (leaderId !== this.#raftLeader.id) this.#raftLeader = { id: leaderId, sinceMs: nowMs };
    const quietMs = Math.min(this.#follower.silenceMs, nowMs - this.#raftLeader.sinceMs);
    if (!leaderId || isLearner || quietMs < hangMs) return;
    this.#raftLeader = { id: leaderId, sinceMs: nowMs };
    // If only this server cannot hear it, taking over would start a tug of war.
    if ((await peers.knowOfLeader(this.#follower.others)) || this.#follower.silenceMs < hangMs) return;
    const endpoint = (await etcd.client.members()).find(({ id }) => id === leaderId)?.clientUrl;
    if (!endpoint) return;
    log.warn('The leader is silent while its etcd member leads; asking that member to hand over');
    // Another voter may have asked first.
    await Promise.allSettled([etcd.client.moveLeader(memberId, { endpoint, timeoutMs: handOverDeadlineMs })]);
    this.hurry();
  }

  #warn(error: unknown, message: string): void {
    const reason = messageOf(error);
    if (reason !== this.#lastFailure) this.#parts.log.warn({ reason }, message);
    this.#lastFailure = reason;
  }
}
