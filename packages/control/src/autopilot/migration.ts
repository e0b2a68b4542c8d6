import {
  candidatesOf,
  hasFailed,
  hopefulsOf,
  isStable,
  lowest,
  oldestVoting,
  type Roster,
  type Seat,
  votersBeside,
} from './roster.ts';

/** The newer standby whose promotion begins the next turn of an upgrade, once enough newer servers are stable. */
export function nextSuccessor(roster: Roster): Seat | undefined {
  const { voters } = roster;
  const stable = [...voters.filter(isStable), ...candidatesOf(roster)];
  const newer = stable
    .map(({ generation }) => generation)
    .filter((generation) => generation > oldestVoting(roster))
    .sort((a, b) => b - a)
    .map((generation) => atLeastAsNew(generation, stable))
    .find((seats) => canTakeOver(seats, voters.length, roster));
  const outgoing = lowest(voters, (seat) => [seat.generation, -votersBeside(roster, seat), seat.isLeader]);
  return lowest(newer?.filter(({ isVoter }) => !isVoter) ?? [], (seat) => [
    seat.domain !== outgoing?.domain,
    votersBeside(roster, seat),
    -seat.generation,
  ]);
}

/**
 * Whether an even number of voters means that a successor was promoted, and an old voter must now go. Standbys need
 * not be stable for this: the turn may have changed the leader, and with it started every timer afresh.
 */
export function isMidTurn(roster: Roster): boolean {
  const { voters, standbys } = roster;
  if (voters.length % 2 === 1) return false;
  const hopefuls = hopefulsOf(roster);
  // Two voters and a silent standby may be three that demoted a failed one. Those get a third, and do not drop to one.
  if (voters.length === 2 && hopefuls.length > 0 && standbys.some(({ health }) => health.isSilent)) return false;
  const living = [...voters.filter((seat) => !hasFailed(seat)), ...hopefuls];
  return voters
    .filter(({ generation }) => generation > oldestVoting(roster))
    .some(({ generation }) => canTakeOver(atLeastAsNew(generation, living), voters.length - 1, roster));
}

/** The voting zones that have none of these servers. A voter without a zone can be succeeded from anywhere. */
export function zonesWithout(seats: readonly Seat[], { voters }: Roster): string[] {
  const bare = voters.filter(({ isZoned, domain }) => isZoned && !seats.some((seat) => seat.domain === domain));
  return [...new Set(bare.map(({ zone }) => zone))];
}

function canTakeOver(newer: readonly Seat[], votes: number, roster: Roster): boolean {
  return newer.length >= votes && zonesWithout(newer, roster).length === 0;
}

function atLeastAsNew(generation: number, seats: readonly Seat[]): Seat[] {
  return seats.filter((seat) => seat.generation >= generation);
}
