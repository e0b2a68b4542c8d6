import coerce from 'semver/functions/coerce.js';
import compare from 'semver/functions/compare.js';
import { type Condition, conditionOf, type ObservedServer } from './observe.ts';
import type { AutopilotConfig } from './records.ts';

/** The servers with the settings and the time applied, so that the rules need ask about neither. */
export interface Roster {
  readonly voters: readonly Seat[];
  readonly standbys: readonly Seat[];
}

export interface Seat extends ObservedServer {
  readonly condition: Condition;
  /** Servers that share it fail together. Without a zone, or with zones off, a server has its own. */
  readonly domain: string;
  /** Whether others can share its domain. */
  readonly isZoned: boolean;
  /** Higher for a newer version. All are equal when upgrade migration is off. */
  readonly generation: number;
}

export function rosterOf(servers: readonly ObservedServer[], config: AutopilotConfig, nowMs: number): Roster {
  const versions = servers.map((server) => versionOf(server, config));
  const seats = servers.map((server): Seat => {
    const isZoned = config.usesRedundancyZones && server.zone !== '';
    const version = versionOf(server, config);
    return {
      ...server,
      condition: conditionOf(server, config, nowMs),
      domain: isZoned ? `zone ${server.zone}` : `server ${server.id}`,
      isZoned,
      generation: versions.filter((other) => compare(other, version) < 0).length,
    };
  });
  // Ties go by name, so that every leader picks the same server.
  seats.sort((a, b) => a.name.localeCompare(b.name, 'en') || a.id.localeCompare(b.id, 'en'));
  return { voters: seats.filter(({ isVoter }) => isVoter), standbys: seats.filter(({ isVoter }) => !isVoter) };
}

/** A server without an upgrade_version is older than any that has one. */
function versionOf({ version, upgradeVersion }: ObservedServer, config: AutopilotConfig): string {
  const text = config.usesCustomUpgrades ? upgradeVersion : version;
  return (!config.disablesUpgradeMigration && coerce(text, { includePrerelease: true })?.version) || '0.0.0';
}

export function isStable({ condition }: Seat): boolean {
  return condition === 'stable';
}

export function hasFailed({ condition }: Seat): boolean {
  return condition === 'failed' || condition === 'dead';
}

/** The standbys that could vote, now or once they are stable. */
export function hopefulsOf({ standbys }: Roster): Seat[] {
  return standbys.filter((seat) => !seat.health.etcdProblem && !hasFailed(seat));
}

/** The standbys that are fit to vote now. */
export function candidatesOf(roster: Roster): Seat[] {
  return hopefulsOf(roster).filter(isStable);
}

export function absentVoter({ voters }: Roster): Seat | undefined {
  return voters.find(({ health }) => health.isSilent || health.memberDownSinceMs !== undefined);
}

export function votersBeside({ voters }: Roster, { domain }: Seat): number {
  return voters.filter((voter) => voter.domain === domain).length;
}

export function countDomains(seats: readonly Seat[]): number {
  return new Set(seats.map(({ domain }) => domain)).size;
}

/** A failed zone still counts until its servers are removed, so that another fills in for it. */
export function mostVoters({ voters, standbys }: Roster): 3 | 5 {
  return countDomains([...voters, ...standbys.filter(({ health }) => !health.etcdProblem)]) >= 5 ? 5 : 3;
}

export function newestVoting({ voters }: Roster): number {
  return Math.max(...voters.map(({ generation }) => generation));
}

export function oldestVoting({ voters }: Roster): number {
  return Math.min(...voters.map(({ generation }) => generation));
}

/** The seat with the lowest scores. An earlier score outweighs all later ones, and false is lower than true. */
export function lowest(seats: readonly Seat[], scoresOf: (seat: Seat) => (number | boolean)[]): Seat | undefined {
  return seats.toSorted((a, b) => {
    const theirs = scoresOf(b);
    const gaps = scoresOf(a).map((score, at) => Number(score) - Number(theirs[at]));
    return gaps.find((gap) => gap !== 0) ?? 0;
  })[0];
}
