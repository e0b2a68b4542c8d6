import { nextLeader, nextOutgoing, nextRecruit, nextReplacement, nextSpreader } from './choices.ts';
import { isMidTurn, nextSuccessor } from './migration.ts';
import type { ObservedServer } from './observe.ts';
import { keepsQuorum, type Step } from './quorum.ts';
import type { AutopilotConfig } from './records.ts';
import {
  absentVoter,
  candidatesOf,
  hasFailed,
  hopefulsOf,
  isStable,
  mostVoters,
  type Roster,
  rosterOf,
} from './roster.ts';
import { type Wait, waitOf } from './waits.ts';

export interface Decision {
  readonly step?: Move;
  /** For each standby's id, why it is not a voter yet. */
  readonly waits: ReadonlyMap<string, Wait>;
}

export interface Move extends Step {
  /** A clause, for the log and for `health`. */
  readonly reason: string;
}

/**
 * Autopilot's next step. Every change of several steps passes through an even number of voters, and what to do there
 * is read from the servers alone, so that a new leader finishes what the last one began.
 */
export function decide(servers: readonly ObservedServer[], config: AutopilotConfig, nowMs: number): Decision {
  const roster = rosterOf(servers, config, nowMs);
  const isSafe = (move: Move | undefined): boolean => move !== undefined && keepsQuorum(servers, move);
  // Cleanup comes last, because a failed standby is what shows which zone has lost its voter.
  const step = [replaceFailed(roster), resize(roster), ...cleanUp(roster, config)].find(isSafe);
  const waits = roster.standbys.map((seat) => [seat.id, waitOf(seat, { roster, step, config, nowMs })] as const);
  return { step, waits: new Map(waits) };
}

function replaceFailed(roster: Roster): Move | undefined {
  const server = roster.voters.find(hasFailed);
  // An even number loses nothing by it: 3 healthy voters of 4 can take no failure, and 3 of 3 can take one.
  const isWorthIt = candidatesOf(roster).length > 0 || roster.voters.length % 2 === 0;
  return server && isWorthIt ? { kind: 'demote', server, reason: 'it has failed' } : undefined;
}

function resize(roster: Roster): Move | undefined {
  const count = roster.voters.length;
  if (isMidTurn(roster)) return shed(roster, 'a newer server has taken its place');
  if (count > mostVoters(roster)) return shed(roster, `${mostVoters(roster)} voters are enough`);
  // Two voters stay two, so that writes still reach two disks.
  if (count === 4 && hopefulsOf(roster).length === 0) return shed(roster, 'four voters are no safer than three');
  // etcd refuses a new member while a voter is down.
  return absentVoter(roster) ? undefined : promotion(roster);
}

function promotion(roster: Roster): Move | undefined {
  const promote = (server: ObservedServer | undefined, reason: string): Move | undefined =>
    server && { kind: 'promote', server, reason };
  const count = roster.voters.length;
  if (count % 2 === 0) return promote(nextReplacement(roster), `it makes ${count + 1} voters`);
  return (
    promote(nextSuccessor(roster), 'it is newer, and takes the place of an old voter') ??
    promote(nextRecruit(roster), `there are enough stable servers for ${count + 2} voters`) ??
    promote(nextSpreader(roster), 'its zone has too few voters')
  );
}

function shed(roster: Roster, reason: string): Move | undefined {
  const server = nextOutgoing(roster);
  if (!server || roster.voters.some((seat) => seat.isRebooting && !hasFailed(seat))) return undefined;
  if (!server.isLeader) return { kind: 'demote', server, reason };
  const heir = nextLeader(roster);
  return heir && { kind: 'transfer-leadership', server: heir, reason: `${server.name} is about to be demoted` };
}

function cleanUp({ voters, standbys }: Roster, config: AutopilotConfig): Move[] {
  if (!config.cleansUpDeadServers) return [];
  const strength = voters.length + standbys.filter(isStable).length;
  return [...voters, ...standbys]
    .filter(({ condition, isVoter }) => condition === 'dead' && strength - Number(isVoter) >= config.minQuorum)
    .map((server) => ({ kind: 'remove', server, reason: 'it has been silent for longer than dead_server_threshold' }));
}
