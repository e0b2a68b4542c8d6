import { cp, rename, rm } from 'node:fs/promises';
import { sleep } from '@roost/shared/clock';
import { messageOf, RoostError } from '@roost/shared/errors';
import type { Member } from '../etcd/member.ts';
import type { Host } from './host.ts';
import type { LocalEtcd } from './local-etcd.ts';
import { type MembershipFile, pathsOf } from './membership.ts';
import { type Contact, outlookSchema } from './peer-protocol.ts';
import type { Peers } from './peers.ts';

const startDeadlineMs = 60_000;
/** A slow server that is taken for a lost one costs acknowledged writes. */
const askDeadlineMs = 5000;

/** Makes this server the only voter, with the state that its member has. */
export async function recoverQuorum(host: Host, file: MembershipFile, etcd: LocalEtcd, peers: Peers): Promise<void> {
  const { id, member, servers, generation } = file.current;
  const others = servers.filter((server) => server.id !== id);
  await checkIsLost(others, member !== undefined, peers);
  if (!member || !(await etcd.member.hasData())) {
    const voters = others.filter(({ etcdUrl }) => etcdUrl).map(({ name }) => name);
    throw new RoostError('invalid', 'This server holds no etcd data to recover from: only a voter does.', {
      hint: `Use --recover on a voter${voters.length > 0 ? ` (${voters.join(', ')})` : ''}, or restore a snapshot into a new cluster.`,
    });
  }
  await forceNewCluster(host, etcd.member);
  // The next term stores this generation, so that agents and the old voters yield to it.
  const demoted = servers.map((server) => (server.id === id ? server : { ...server, etcdUrl: undefined }));
  await file.amend({ generation: generation + 1, servers: demoted });
  host.log.warn('Recovered: this server is the only voter now. Leave out --recover when it next starts');
}

/**
 * etcd rewrites its log before it knows that this will work. A member that was promoted in the cluster's last moment
 * is still a learner in that log, and is left with no voter at all, so the data is copied first.
 */
async function forceNewCluster({ plan, clock }: Host, member: Member): Promise<void> {
  const folder = pathsOf(plan.dataDir).etcd;
  const copy = `${folder}.before-recover`;
  await rm(copy, { recursive: true, force: true });
  await cp(folder, copy, { recursive: true });
  try {
    await member.start({ kind: 'force-new' });
    const deadline = AbortSignal.timeout(startDeadlineMs);
    // The member would start a crashed etcd again and again.
    for (let pid = member.pid; member.state === 'starting' && pid === member.pid; ) {
      await sleep(clock, 50, deadline);
      pid ??= member.pid;
    }
    await member.whenServing(AbortSignal.abort());
  } catch (cause) {
    await member.wipe();
    await rename(copy, folder);
    throw new RoostError('unavailable', `Could not recover, and put the data back as it was. ${messageOf(cause)}`, {
      hint: 'Use --recover on another voter, or restore a snapshot into a new cluster.',
      cause,
    });
  }
  await rm(copy, { recursive: true });
}

async function checkIsLost(others: readonly Contact[], isVoter: boolean, peers: Peers): Promise<void> {
  const ask = async (server: Contact): Promise<(Contact & { hasLeader: boolean })[]> => {
    const outlooks = await peers.callAll([server], { verb: 'outlook', body: {}, answer: outlookSchema }, askDeadlineMs);
    return outlooks.map(({ hasLeader }) => ({ ...server, hasLeader }));
  };
  const answering = (await Promise.all(others.map(ask))).flat();
  if (answering.some(({ hasLeader }) => hasLeader)) {
    throw new RoostError('conflict', 'The cluster has a leader, so --recover would split it. Nothing was changed.', {
      hint: 'Start this server without --recover.',
    });
  }
  // They may be in an election, or have been waiting for just this server.
  const votersOf = (servers: readonly Contact[]): string[] =>
    servers.filter(({ etcdUrl }) => etcdUrl).map(({ name }) => name);
  const present = votersOf(answering);
  if (!isVoter || present.length === 0 || 2 * (present.length + 1) <= votersOf(others).length + 1) return;
  throw new RoostError(
    'conflict',
    `This server and ${present.join(', ')} are most of the cluster's voters, so --recover would split it. Nothing was changed.`,
    { hint: 'Start this server without --recover. If they still elect no leader, stop the others first.' },
  );
}
