import { formatDuration } from '@roost/shared/duration';
import { counted } from '@roost/shared/words';
import { isOfVotersVersion } from './choices.ts';
import { zonesWithout } from './migration.ts';
import { type Step, spareVoters } from './quorum.ts';
import type { AutopilotConfig } from './records.ts';
import {
  absentVoter,
  candidatesOf,
  hasFailed,
  isStable,
  mostVoters,
  oldestVoting,
  type Roster,
  type Seat,
  votersBeside,
} from './roster.ts';

/** Why a standby is not a voter yet. */
export interface Wait {
  readonly kind:
    | 'promoting'
    | 'no-etcd'
    | 'unhealthy'
    | 'stabilizing'
    | 'no-quorum'
    | 'busy'
    | 'voter-down'
    | 'newer'
    | 'older'
    | 'spare'
    | 'unpaired';
  readonly message: string;
  /** What is left of its stabilization. */
  readonly leftMs?: number;
}

interface Situation {
  readonly roster: Roster;
  readonly step: Step | undefined;
  readonly config: AutopilotConfig;
  readonly nowMs: number;
}

export function waitOf(seat: Seat, situation: Situation): Wait {
  return ownWait(seat, situation) ?? clusterWait(seat, situation) ?? placeWait(seat, situation);
}

function ownWait({ health }: Seat, { config, nowMs }: Situation): Wait | undefined {
  if (health.etcdProblem) return { kind: 'no-etcd', message: `It cannot vote without etcd. ${health.etcdProblem}` };
  if (health.healthySinceMs === undefined) return { kind: 'unhealthy', message: `It is unhealthy: ${health.problem}.` };
  const leftMs = health.healthySinceMs + config.stabilizationMs - nowMs;
  if (leftMs <= 0) return undefined;
  return { kind: 'stabilizing', leftMs, message: `It must stay healthy for another ${formatDuration(leftMs)}.` };
}

function clusterWait(seat: Seat, { roster, step }: Situation): Wait | undefined {
  if (step?.kind === 'promote' && step.server.id === seat.id) {
    return { kind: 'promoting', message: 'It is being promoted.' };
  }
  if (spareVoters(roster.voters) < 0) {
    return { kind: 'no-quorum', message: 'Nothing changes until a majority of the voters is healthy.' };
  }
  if (step) return { kind: 'busy', message: `Autopilot takes one step at a time, and is at ${step.server.name}.` };
  const absent = absentVoter(roster);
  if (!absent) return undefined;
  const state = absent.isRebooting && !hasFailed(absent) ? 'rebooting for a host update' : 'down';
  return {
    kind: 'voter-down',
    message: `The voter ${absent.name} is ${state}. Nobody is promoted until it is back or has failed.`,
  };
}

function placeWait(seat: Seat, { roster }: Situation): Wait {
  const { voters } = roster;
  if (seat.generation > oldestVoting(roster)) return { kind: 'newer', message: describeUpgrade(seat, roster) };
  if (!isOfVotersVersion(seat, roster)) {
    const message = 'It is older than a voter, and only stands in for one that fails. Upgrade it, or shut it down.';
    return { kind: 'older', message };
  }
  if (voters.length >= 5) return { kind: 'spare', message: 'Five voters are the most. It stands in if one fails.' };
  const isShortOfZones = voters.length === 3 && (mostVoters(roster) === 3 || votersBeside(roster, seat) > 0);
  if (isShortOfZones && [seat, ...voters].some(({ isZoned }) => isZoned)) {
    return { kind: 'spare', message: 'Five voters need five zones. It stands in if one of the three fails.' };
  }
  const message =
    voters.length === 1
      ? 'Two voters are less available than one, so it waits for a third stable server.'
      : 'Four voters are no safer than three, so it waits for a fifth stable server, or for a voter to fail.';
  return { kind: 'unpaired', message };
}

function describeUpgrade({ generation }: Seat, roster: Roster): string {
  const stable = [...roster.voters.filter(isStable), ...candidatesOf(roster)];
  const newer = stable.filter((seat) => seat.generation >= generation);
  const missing = roster.voters.length - newer.length;
  const zones = zonesWithout(newer, roster);
  const needs = [
    ...(missing > 0 ? [`${counted(missing, 'more stable server')} as new`] : []),
    ...zones.map((zone) => `a newer server in zone ${JSON.stringify(zone)}`),
  ];
  return `It is newer than a voter. The upgrade waits for ${needs.join(' and ') || 'the voters to settle'}.`;
}
