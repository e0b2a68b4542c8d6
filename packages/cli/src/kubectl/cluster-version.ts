import { RoostError } from '@roost/shared/errors';
import type { WireMembers } from '@roost/shared/wire/agent';
import type { WireNodeStub } from '@roost/shared/wire/node';
import type { WireNodePool } from '@roost/shared/wire/pool';
import { counted } from '@roost/shared/words';
import { connect } from '../client/api.ts';
import { type ServerFlags, serverFlags } from '../client/target.ts';
import { flagNameOf } from '../flags.ts';
import { withoutAll } from '../pools/find.ts';
import { truth } from '../pools/views.ts';
import { table } from '../terminal/layout.ts';
import { show } from '../views/show.ts';

/** OpenShift has one version for everything. The nearest that we have is Roost's own, and how far the pools are. */
export async function showClusterVersion(
  flags: ServerFlags & { json?: boolean; noHeaders?: boolean },
): Promise<number> {
  const other = Object.keys(flags).find(
    (key) => !Object.hasOwn(serverFlags, key) && !['json', 'noHeaders'].includes(key),
  );
  if (other) throw new RoostError('unsupported', `"get clusterversion" takes -json, but not -${flagNameOf(other)}.`);
  const api = await connect(flags);
  const [{ Members }, nodes, pools] = await Promise.all([
    api.get<WireMembers>('/agent/members'),
    api.get<WireNodeStub[]>('/nodes'),
    api.get<WireNodePool[]>('/node/pools').then(withoutAll),
  ]);
  const version = {
    ServerVersions: [...new Set(Members.flatMap(({ Tags }) => Tags.build ?? []))],
    AgentVersions: [...new Set(nodes.map(({ Version }) => Version))],
    Progressing: pools.some(({ Status }) => Status.Updating),
    Status: `${pools.filter(({ Status }) => Status.Updated).length} of ${counted(pools.length, 'pool')} updated`,
  };
  const { ServerVersions, AgentVersions, Progressing, Status } = version;
  const row = ['version', ServerVersions.join(','), AgentVersions.join(',') || '<none>', truth(Progressing), Status];
  const header = flags.noHeaders ? [] : ['NAME', 'VERSION', 'AGENTS', 'PROGRESSING', 'STATUS'];
  return show(flags, version, () => table(header, [row]));
}
