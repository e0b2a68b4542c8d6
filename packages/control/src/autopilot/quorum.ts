import { isHealthy, type ObservedServer } from './observe.ts';

export interface Step {
  /** A demoted server stays a standby. A removed one loses its vote, if it has one, and is forgotten. */
  readonly kind: 'promote' | 'demote' | 'remove' | 'transfer-leadership';
  /** For a transfer, the next leader. */
  readonly server: ObservedServer;
}

/** The rule for every step, autopilot's or an operator's: the healthy voters are a majority before it and after. */
export function keepsQuorum(servers: readonly ObservedServer[], step: Step): boolean {
  const voters = servers.filter(({ isVoter }) => isVoter);
  return spareVoters(voters) >= 0 && spareVoters(votersAfter(voters, step)) >= 0;
}

/** How many more voters may fail. Of 5 voters, 3 are a majority, so 4 healthy ones give 1, and 2 give -1. */
export function spareVoters(voters: readonly ObservedServer[]): number {
  return voters.filter(isHealthy).length - (Math.floor(voters.length / 2) + 1);
}

export function votersAfter(voters: readonly ObservedServer[], { kind, server }: Step): readonly ObservedServer[] {
  if (kind === 'transfer-leadership') return voters;
  const others = voters.filter(({ id }) => id !== server.id);
  return kind === 'promote' ? [...others, server] : others;
}
