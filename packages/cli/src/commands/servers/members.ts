import type { WireMembers } from '@roost/shared/wire/agent';
import { connect } from '../../client/api.ts';
import { serverNameOf } from '../../client/peers.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { status, table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List the servers',
  flags: readFlags,
  examples: ['roost server members'],
  async run(flags): Promise<number> {
    const { Members } = await (await connect(flags)).get<WireMembers>('/agent/members');
    const header = ['Name', 'Address', 'Port', 'Status', 'Leader', 'Voter', 'Build', 'Datacenter', 'Zone'];
    const rows = Members.map(({ Name, Addr, Port, Status, Role, Tags }) => [
      serverNameOf(Name),
      Addr,
      Port,
      status(Status),
      String(Role === 'leader'),
      String(Role !== 'standby'),
      ...[Tags.build, Tags.dc, Tags.zone, ...(flags.verbose ? [Tags.upgrade_version, Tags.id] : [])].map(
        (tag) => tag || '-',
      ),
    ]);
    return show(flags, Members, () => table(flags.verbose ? [...header, 'Upgrade Version', 'ID'] : header, rows));
  },
});
