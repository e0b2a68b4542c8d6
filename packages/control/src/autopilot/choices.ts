import { isMidTurn } from './migration.ts';
import { isHealthy } from './observe.ts';
import {
  candidatesOf,
  countDomains,
  hasFailed,
  isStable,
  lowest,
  newestVoting,
  oldestVoting,
  type Roster,
  type Seat,
  votersBeside,
} from './roster.ts';

/** The standby that makes an even number of voters odd. Any version will do, if need be. */
export function nextReplacement(roster: Roster): Seat | undefined {
  // No record says which voter was just demoted, but it is still there, as a failed standby.
  const isBereaved = ({ domain }: Seat): boolean =>
    roster.standbys.some((seat) => seat.domain === domain && hasFailed(seat));
  const isOtherVersion = ({ generation }: Seat): boolean => generation !== newestVoting(roster);
  return lowest(candidatesOf(roster), (seat) => [
    isOtherVersion(seat) && !isBereaved(seat),
    votersBeside(roster, seat),
    !isBereaved(seat),
    isOtherVersion(seat),
  ]);
}

/** The first of the two standbys that take 1 voter to 3, or 3 to 5. */
export function nextRecruit(roster: Roster): Seat | undefined {
  const { voters, standbys } = roster;
  const recruits = candidatesOf(roster).filter((seat) => isOfVotersVersion(seat, roster));
  if (voters.length >= 5 || recruits.length < 2) return undefined;
  const lost = standbys.filter((seat) => hasFailed(seat) && !seat.health.etcdProblem);
  if (voters.length === 3 && countDomains([...voters, ...recruits, ...lost]) < 5) return undefined;
  return lowest(recruits, (seat) => [votersBeside(roster, seat)]);
}

export function isOfVotersVersion({ generation }: Seat, { voters }: Roster): boolean {
  return voters.every((voter) => voter.generation === generation);
}

/** A standby whose promotion, with the demotion that follows, spreads the voters more evenly. */
export function nextSpreader(roster: Roster): Seat | undefined {
  const spreaders = candidatesOf(roster).filter((seat) => {
    if (seat.generation > newestVoting(roster) || seat.generation < oldestVoting(roster)) return false;
    const outgoing = nextOutgoing({
      voters: [...roster.voters, seat],
      standbys: roster.standbys.filter((other) => other !== seat),
    });
    // Were an older server to displace a newer one, the upgrade would put it back, for ever.
    if (!outgoing || outgoing.generation > seat.generation) return false;
    return votersBeside(roster, outgoing) > votersBeside(roster, seat) + 1;
  });
  return lowest(spreaders, (seat) => [votersBeside(roster, seat), -seat.generation]);
}

/** The voter to demote when there are too many. */
export function nextOutgoing(roster: Roster): Seat | undefined {
  const isUpgrading = isMidTurn(roster);
  return lowest(roster.voters, (seat) => [
    !hasFailed(seat),
    isUpgrading ? seat.generation : 0,
    -votersBeside(roster, seat),
    seat.generation,
    isHealthy(seat),
    seat.isLeader,
  ]);
}

/** The voter that is fittest to lead next, and least likely to be demoted itself. */
export function nextLeader(roster: Roster): Seat | undefined {
  const followers = roster.voters.filter((seat) => !seat.isLeader && isHealthy(seat));
  return lowest(followers, (seat) => [-seat.generation, !isStable(seat), votersBeside(roster, seat), seat.health.lag]);
}
