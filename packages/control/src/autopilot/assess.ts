import { formatDuration } from '@roost/shared/duration';
import { counted } from '@roost/shared/words';
import { type Decision, decide, type Move } from './decide.ts';
import { isHealthy, type ObservedServer } from './observe.ts';
import { spareVoters } from './quorum.ts';
import type { AutopilotConfig } from './records.ts';
import { candidatesOf, hasFailed, type Roster, rosterOf, type Seat } from './roster.ts';

/** How the servers stand, for an operator. */
export interface Assessment {
  readonly seats: readonly Seat[];
  readonly waits: Decision['waits'];
  readonly failureTolerance: number;
  /** With stable standbys stepping in between one failure and the next. */
  readonly optimisticTolerance: number;
  readonly notes: readonly string[];
}

export function assess(servers: readonly ObservedServer[], config: AutopilotConfig, nowMs: number): Assessment {
  const roster = rosterOf(servers, config, nowMs);
  const { step, waits } = decide(servers, config, nowMs);
  const seats = [...roster.voters, ...roster.standbys];
  const failureTolerance = Math.max(0, spareVoters(roster.voters));
  const notes = [
    describeTolerance(roster),
    ...describeShape(roster, config),
    ...(step ? [`Autopilot is ${verbs[step.kind]} ${step.server.name}: ${step.reason}.`] : []),
    ...seats.filter(({ id }) => id !== step?.server.id).flatMap((seat) => [...describeAbsence(seat, config, nowMs)]),
  ];
  // A standby can step in only if the quorum outlives the failure.
  const optimisticTolerance = failureTolerance === 0 ? 0 : failureTolerance + candidatesOf(roster).length;
  return { seats, waits, failureTolerance, optimisticTolerance, notes };
}

const verbs: Readonly<Record<Move['kind'], string>> = {
  promote: 'promoting',
  demote: 'demoting',
  remove: 'removing',
  'transfer-leadership': 'handing the lead to',
};

function describeTolerance({ voters }: Roster): string {
  const spare = spareVoters(voters);
  if (spare > 0) return `The cluster can take the failure of ${counted(spare, 'voter')}.`;
  if (spare === 0) return 'The cluster cannot take the failure of a voter.';
  return `The healthy voters, ${voters.filter(isHealthy).length} of ${voters.length}, are no majority. Autopilot changes nothing.`;
}

function* describeShape({ voters, standbys }: Roster, config: AutopilotConfig): Iterable<string> {
  if (voters.length === 1 && standbys.length === 0) yield 'Join two more servers, and it can take one.';
  if (voters.length === 1 && standbys.length === 1) {
    yield 'Two servers are one voter and one standby, since two voters are less available than one. Join a third.';
  }
  if (voters.length === 2 && standbys.length === 0) {
    yield 'Both servers vote, so that writes reach two disks, and both must be up. Join a third.';
  }
  if (!config.usesRedundancyZones) return;
  for (const zone of new Set(voters.filter(({ isZoned }) => isZoned).map((voter) => voter.zone))) {
    const isVital =
      spareVoters(voters) > 0 &&
      spareVoters(voters) < voters.filter((voter) => voter.zone === zone && isHealthy(voter)).length;
    if (isVital)
      yield `It cannot take the loss of the whole zone ${JSON.stringify(zone)}. That needs servers in three zones.`;
  }
}

function* describeAbsence(seat: Seat, config: AutopilotConfig, nowMs: number): Iterable<string> {
  const { name, condition, health } = seat;
  const deadIn = formatDuration(Math.max(0, health.lastContactAtMs + config.deadThresholdMs - nowMs));
  if (seat.isRebooting && health.isSilent && !hasFailed(seat)) {
    yield `${name} is rebooting for a host update, and keeps its place for another ${deadIn}.`;
  }
  if (!hasFailed(seat) || !health.isSilent) return;
  if (!config.cleansUpDeadServers) {
    yield `${name} has failed, and cleanup_dead_servers is off. If it is gone for good, use "roost server force-leave".`;
  } else if (condition === 'failed') {
    yield `${name} has failed, and counts as dead in ${deadIn}.`;
  } else {
    yield `${name} is dead. It is removed once that leaves a healthy majority, and min_quorum (${config.minQuorum}) voters and stable standbys.`;
  }
}
