import { RoostError } from '@roost/shared/errors';
import type { Host } from './host.ts';
import type { LocalEtcd } from './local-etcd.ts';
import type { MembershipFile } from './membership.ts';
import type { Peers } from './peers.ts';

const startDeadlineMs = 60_000;

/** Makes this server the only voter, with the state that its member has. */
export async function recoverQuorum({ log }: Host, file: MembershipFile, etcd: LocalEtcd, peers: Peers): Promise<void> {
  const { id, member, servers, generation } = file.current;
  const others = servers.filter((server) => server.id !== id);
  if (await peers.knowOfLeader(others)) {
    throw new RoostError('conflict', 'The cluster has a leader, so --recover would split it. Nothing was changed.', {
      hint: 'Start this server without --recover.',
    });
  }
  if (!member || !(await etcd.member.hasData())) {
    const voters = others.filter(({ etcdUrl }) => etcdUrl).map(({ name }) => name);
    throw new RoostError('invalid', 'This server holds no etcd data to recover from: only a voter does.', {
      hint: `Use --recover on a voter${voters.length > 0 ? ` (${voters.join(', ')})` : ''}, or restore a snapshot into a new cluster.`,
    });
  }
  await etcd.member.start({ kind: 'force-new' });
  await etcd.member.whenServing(AbortSignal.timeout(startDeadlineMs));
  // The next term stores this generation, so that agents and the old voters yield to it.
  const demoted = servers.map((server) => (server.id === id ? server : { ...server, etcdUrl: undefined }));
  await file.amend({ generation: generation + 1, servers: demoted });
  log.warn('Recovered: this server is the only voter now. Leave out --recover when it next starts');
}
