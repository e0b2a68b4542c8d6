import type { MemberOrder, Stamp } from './peer-protocol.ts';

/** Whether a ping is from a deposed leader, or was overtaken by a later one. Obeying it could wipe a voter. */
export function isOutdated(stamp: Stamp, latest: Stamp): boolean {
  return (stamp.generation - latest.generation || stamp.term - latest.term || stamp.sequence - latest.sequence) < 0;
}

/** What a server does about its etcd member, given the id of the one whose data it holds. */
export function responseTo(order: MemberOrder | undefined, heldId: string | undefined): 'none' | 'drop' | 'start' {
  if (order?.id === heldId) return 'none';
  // A member that has run before made promises to Raft, which an empty one would break. The leader must replace it.
  if (order && !order.hasStarted) return 'start';
  return heldId === undefined ? 'none' : 'drop';
}
