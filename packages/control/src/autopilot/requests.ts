import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { counted, someOf } from '@roost/shared/words';
import { nextLeader } from './choices.ts';
import { isHealthy, type ObservedServer } from './observe.ts';
import { keepsQuorum, type Step, spareVoters, votersAfter } from './quorum.ts';
import type { Roster } from './roster.ts';

/** Refuses an operator's step, in words, by the rule that autopilot holds itself to. */
export function checkRequest(servers: readonly ObservedServer[], step: Step): void {
  const { kind, server } = step;
  const problem =
    (kind === 'transfer-leadership' ? heirProblem(server) : leaverProblem(server, servers)) ??
    quorumProblem(servers, step);
  if (!problem) return;
  const verb = kind === 'transfer-leadership' ? 'hand the lead to' : 'remove';
  throw new RoostError('conflict', `Cannot ${verb} "${server.name}": ${problem.cause}.`, { hint: problem.hint });
}

interface Problem {
  readonly cause: string;
  readonly hint: string;
}

const seeHealth = 'See why: roost operator autopilot health';

function heirProblem(server: ObservedServer): Problem | undefined {
  if (!server.isVoter) return { cause: 'it is a standby, and only a voter can lead', hint: seeHealth };
  return isHealthy(server) ? undefined : { cause: `${server.health.problem}`, hint: 'Choose a healthy voter.' };
}

function leaverProblem({ isLeader }: ObservedServer, servers: readonly ObservedServer[]): Problem | undefined {
  if (!isLeader) return undefined;
  if (servers.filter(({ isVoter }) => isVoter).length === 1) {
    return { cause: 'it is the only voter', hint: 'Join servers until there are three voters, then try again.' };
  }
  return { cause: 'it is the leader', hint: 'Hand over first: roost operator raft transfer-leadership' };
}

function quorumProblem(servers: readonly ObservedServer[], step: Step): Problem | undefined {
  if (keepsQuorum(servers, step)) return undefined;
  const voters = servers.filter(({ isVoter }) => isVoter);
  const ailing = someOf(
    voters.filter((voter) => !isHealthy(voter)).map(({ name }) => name),
    5,
  );
  if (spareVoters(voters) < 0) {
    return {
      cause: `with ${tally(voters)}, the cluster has no healthy majority`,
      hint: `Bring back ${ailing} first. docs/high-availability.md says how to recover a lost quorum.`,
    };
  }
  return {
    cause: `that would leave ${tally(votersAfter(voters, step))}, which is no majority`,
    hint: `Bring back or remove ${ailing} first.`,
  };
}

function tally(voters: readonly ObservedServer[]): string {
  return `${voters.filter(isHealthy).length} of ${counted(voters.length, 'voter')} healthy`;
}

/** For an operator who wants another leader, and does not mind which. */
export function chooseLeader(roster: Roster): ObservedServer {
  const heir = nextLeader(roster);
  if (heir) return heir;
  throw new RoostError('conflict', 'Cannot hand over the lead: no other voter is healthy.', { hint: seeHealth });
}

/** Finds a server by its id or one of its other names, or else by the start of its id. */
export function findServer(
  servers: readonly ObservedServer[],
  wanted: string,
  namesOf: (server: ObservedServer) => readonly string[],
): ObservedServer {
  const exact = servers.filter((server) => server.id === wanted || namesOf(server).includes(wanted));
  // A short name that is no server's, such as "b", must not remove whichever server's id begins with it.
  const matches = exact.length > 0 || wanted.length < 8 ? exact : servers.filter(({ id }) => id.startsWith(wanted));
  const [match] = matches;
  if (match && matches.length === 1) return match;
  const quoted = JSON.stringify(wanted.slice(0, 200));
  if (match) {
    const hint = `Give one of their ids: ${matches.map(({ id }) => id).join(', ')}`;
    throw new RoostError('invalid', `${quoted} could mean ${matches.length} servers.`, { hint });
  }
  const hint =
    didYouMean(
      wanted,
      servers.map(({ name }) => name),
    ) ?? 'List them: roost server members';
  throw new RoostError('not-found', `Server ${quoted} not found.`, { hint });
}
