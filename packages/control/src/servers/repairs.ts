import { isHealthy, type ObservedServer } from '../autopilot/observe.ts';
import { keepsQuorum } from '../autopilot/quorum.ts';
import type { EtcdMember } from '../etcd/messages.ts';
import type { Pong } from './peer-protocol.ts';

/** A server, its etcd member and its latest answer. */
export interface Sighting {
  readonly server: ObservedServer;
  readonly member: EtcdMember | undefined;
  readonly pong: Pong | undefined;
}

export type Repair =
  | { readonly kind: 'remove'; readonly member: EtcdMember; readonly reason: string }
  /** A learner that never caught up. */
  | { readonly kind: 'abandon'; readonly member: EtcdMember; readonly server: ObservedServer }
  | { readonly kind: 'promote'; readonly member: EtcdMember; readonly server: ObservedServer }
  | { readonly kind: 'readdress'; readonly member: EtcdMember; readonly peerUrl: string }
  /** A learner is on its way. */
  | { readonly kind: 'wait' };

const learnerPatienceMs = 60_000;
const learnerSilenceMs = 3000;

/**
 * What etcd's members need before autopilot may take another step. It is read from the members and the servers alone,
 * so a new leader finishes a promotion that the last one began.
 */
export function nextRepair(
  sightings: readonly Sighting[],
  members: readonly EtcdMember[],
  learnerAgeMs: number,
  nowMs: number,
): Repair | undefined {
  const servers = sightings.map(({ server }) => server);
  for (const { server, member, pong } of sightings) {
    if (!member || !pong || server.health.isSilent) continue;
    const isLost = pong.member?.id === member.id && pong.member.state === 'lost';
    if (isLost) return { kind: 'remove', member, reason: `${server.name} has lost its data` };
    const peerUrl = pong.facts.etcdPeerUrl;
    if (peerUrl !== member.peerUrl) return { kind: 'readdress', member, peerUrl };
  }
  for (const member of members) {
    const owner = sightings.find((sighting) => sighting.member === member)?.server;
    // A member gets its name when it first starts. Until then only its server's answer tells whose it is.
    const isUnclaimed = !owner && (member.name !== '' || learnerAgeMs > learnerSilenceMs);
    if (isUnclaimed) return { kind: 'remove', member, reason: 'its server is gone' };
    if (member.isLearner) return owner ? learnerRepair(member, owner, servers, learnerAgeMs, nowMs) : { kind: 'wait' };
  }
  return undefined;
}

function learnerRepair(
  member: EtcdMember,
  server: ObservedServer,
  servers: readonly ObservedServer[],
  ageMs: number,
  nowMs: number,
): Repair {
  const { isSilent, lastContactAtMs, etcdProblem } = server.health;
  if (etcdProblem) return { kind: 'remove', member, reason: etcdProblem };
  if (isSilent && nowMs - lastContactAtMs > learnerSilenceMs) {
    return { kind: 'remove', member, reason: `${server.name} fell silent before it could vote` };
  }
  if (ageMs > learnerPatienceMs) return { kind: 'abandon', member, server };
  const isReady = member.name !== '' && isHealthy(server) && keepsQuorum(servers, { kind: 'promote', server });
  return isReady ? { kind: 'promote', member, server } : { kind: 'wait' };
}
