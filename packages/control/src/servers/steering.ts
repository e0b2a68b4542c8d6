import assert from 'node:assert';
import { sleep } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import { autopilotConfigIn } from '../autopilot/config.ts';
import { decide } from '../autopilot/decide.ts';
import { keepsQuorum, type Step } from '../autopilot/quorum.ts';
import type { Cluster } from '../cluster.ts';
import type { EtcdMember } from '../etcd/messages.ts';
import { forgetServer } from './commands.ts';
import type { GroupParts } from './group-parts.ts';
import { nextRepair, type Repair, type Sighting } from './repairs.ts';
import type { RollCall } from './roll-call.ts';

/** etcd refuses to change its members for 5 s after one of them has connected. An operator's request outwaits that. */
const settlingMs = 8000;
const settlingRetryMs = 500;

export interface SteeringParts extends GroupParts {
  readonly cluster: Cluster;
  readonly rollCall: RollCall;
  /** Fires when the term ends. */
  readonly signal: AbortSignal;
  /** Called when the members have changed. */
  onChange(): void;
  handOver(successor: EtcdMember): Promise<void>;
}

/** Changes who votes, one step at a time: autopilot's steps and operators' alike. */
export class Steering {
  readonly #parts: SteeringParts;
  #turn: Promise<unknown> = Promise.resolve();
  #learner: { readonly id: string; readonly sinceMs: number } | undefined;
  #lastFailure = '';

  constructor(parts: SteeringParts) {
    this.#parts = parts;
  }

  /** Takes autopilot's next step, if there is one. Never rejects. */
  async round(): Promise<void> {
    const { log, signal } = this.#parts;
    try {
      await this.#inTurn(() => this.#advance());
      this.#lastFailure = '';
    } catch (error) {
      // etcd refuses for a few seconds after any change of members, so this is routine.
      const reason = messageOf(error);
      if (reason !== this.#lastFailure && !signal.aborted) log.info({ reason }, "Autopilot's step has to wait");
      this.#lastFailure = reason;
    }
  }

  async request(kind: Step['kind'], serverId: string): Promise<void> {
    const { rollCall } = this.#parts;
    const work = async (): Promise<void> => {
      const { sightings } = rollCall;
      const sighting = sightings.find(({ server }) => server.id === serverId);
      if (!sighting) throw new RoostError('not-found', 'That server has left the cluster meanwhile.');
      // Autopilot may have taken a step since the route checked this.
      const servers = sightings.map(({ server }) => server);
      if (sighting.server.isVoter && !keepsQuorum(servers, { kind, server: sighting.server })) {
        throw new RoostError('conflict', 'The voters have changed meanwhile, and this would now lose the quorum.');
      }
      await this.#take(kind, sighting, 'an operator asked for it');
    };
    await this.#onceSettled(work).catch((cause) => {
      if (cause instanceof RoostError) throw cause;
      throw new RoostError('unavailable', `etcd did not make the change: ${messageOf(cause)}.`, {
        hint: 'It refuses while the voters cannot all reach each other. See: roost operator autopilot health',
        cause,
      });
    });
  }

  async #onceSettled(work: () => Promise<void>): Promise<void> {
    const { clock, signal } = this.#parts;
    for (const untilMs = clock.monotonicMs() + settlingMs; ; await sleep(clock, settlingRetryMs, signal)) {
      try {
        return await this.#inTurn(work);
      } catch (error) {
        if (!messageOf(error).includes('unhealthy cluster') || clock.monotonicMs() > untilMs) throw error;
      }
    }
  }

  /** The members are listed only in turn, so that no ping can carry an older list than the one before it. */
  #inTurn(work: () => Promise<void>): Promise<void> {
    const result = this.#turn.then(() => this.#listMembers()).then(work);
    this.#turn = Promise.allSettled([result]);
    return result;
  }

  async #listMembers(): Promise<void> {
    const { etcd, rollCall, signal, clock } = this.#parts;
    signal.throwIfAborted();
    rollCall.members = await etcd.client.members({ signal });
    const id = rollCall.members.find(({ isLearner }) => isLearner)?.id;
    if (id !== this.#learner?.id) this.#learner = id ? { id, sinceMs: clock.monotonicMs() } : undefined;
  }

  async #advance(): Promise<void> {
    const { rollCall, cluster, clock } = this.#parts;
    const { sightings, members } = rollCall;
    const learnerAgeMs = this.#learner ? clock.monotonicMs() - this.#learner.sinceMs : 0;
    const repair = nextRepair(sightings, members, learnerAgeMs, clock.nowMs());
    if (repair) return this.#repair(repair);
    const servers = sightings.map(({ server }) => server);
    const { step } = decide(servers, autopilotConfigIn(cluster.state), clock.nowMs());
    const sighting = sightings.find(({ server }) => server.id === step?.server.id);
    if (step && sighting) await this.#take(step.kind, sighting, step.reason);
  }

  async #repair(repair: Repair): Promise<void> {
    const { etcd, log, rollCall, signal } = this.#parts;
    switch (repair.kind) {
      case 'wait':
        return;
      case 'promote':
        await this.#change(() => etcd.client.promote(repair.member.id, { signal }));
        return log.info({ server: repair.server.name }, 'A server is a voter now');
      case 'readdress':
        return this.#change(() => etcd.client.setPeerUrl(repair.member.id, repair.peerUrl, { signal }));
      case 'abandon': {
        const problem = `Its etcd member did not catch up. Check that the voters can reach ${repair.member.peerUrl}.`;
        rollCall.blame(repair.server.id, problem);
        return this.#repair({ kind: 'remove', member: repair.member, reason: problem });
      }
      case 'remove':
        await this.#change(() => etcd.client.remove(repair.member.id, { signal }));
        return log.warn({ member: repair.member.peerUrl, reason: repair.reason }, 'Removed an etcd member');
    }
  }

  async #take(kind: Step['kind'], { server, member, pong }: Sighting, reason: string): Promise<void> {
    const { etcd, cluster, log, signal, handOver } = this.#parts;
    const note = (message: string): void => log.info({ server: server.name, reason }, message);
    if (kind === 'promote') {
      assert(pong, 'a stable server has answered');
      await this.#change(() => etcd.client.addLearner(pong.facts.etcdPeerUrl, { signal }));
      return note('Promoting a server');
    }
    if (kind === 'transfer-leadership') {
      if (server.isLeader) return;
      if (!member || member.isLearner) throw new RoostError('conflict', `${server.name} is no longer a voter.`);
      note('Handing the lead to another server');
      return handOver(member);
    }
    if (server.isLeader) {
      throw new RoostError('conflict', `${server.name} is the leader.`, {
        hint: 'First hand over: roost operator raft transfer-leadership',
      });
    }
    // The vote goes first, since a voter without a record would be counted by etcd and not by autopilot.
    if (member) await this.#change(() => etcd.client.remove(member.id, { signal }));
    if (kind === 'remove') await cluster.execute((transaction) => forgetServer(transaction, server.id));
    note(kind === 'remove' ? 'Removed a server' : 'Demoted a server');
  }

  /** etcd cannot fence a change of members, so a leader that may have been deposed checks just before. */
  async #change(call: () => Promise<unknown>): Promise<void> {
    const { etcd, rollCall, signal, onChange } = this.#parts;
    const { leaderId, memberId, raftTerm } = await etcd.client.status({ signal });
    if (leaderId !== memberId || raftTerm !== rollCall.raftTerm) throw new Error('the leader has changed');
    await call();
    await this.#listMembers();
    onChange();
  }
}
