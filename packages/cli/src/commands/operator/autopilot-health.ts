import type { WireAutopilotHealth, WireServerHealth } from '@roost/shared/wire/operator';
import { connect } from '../../client/api.ts';
import { serverNameOf } from '../../client/peers.ts';
import { readFlags, serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { type Cell, fields, section, status, table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'Show how many failures the cluster can take, and why a server is not a voter yet',
  flags: { json: readFlags.json, ...serverFlags },
  examples: ['roost operator autopilot health'],
  async run(flags): Promise<number> {
    const health = await (await connect(flags)).get<WireAutopilotHealth>('/operator/autopilot/health');
    const { Servers } = health;
    const waiting = Servers.flatMap(({ Name, Waiting }) => (Waiting ? [[serverNameOf(Name), Waiting.Message]] : []));
    const ailing = Servers.flatMap(({ Name, Voter, Problem }) =>
      Voter && Problem ? [`${serverNameOf(Name)}: ${Problem}.`] : [],
    );
    return show(flags, health, () => [
      ...fields({ Healthy: String(health.Healthy), 'Failure Tolerance': health.FailureTolerance }),
      '',
      ...health.Notes,
      ...section('Servers', table(['Name', 'Role', 'Health', 'Last Contact', 'Version', 'Zone'], Servers.map(rowOf))),
      ...section('Unhealthy Voters', ailing),
      ...section('Not Voting Yet', table([], waiting)),
    ]);
  },
});

function rowOf(server: WireServerHealth): Cell[] {
  const follower = server.Voter ? 'voter' : 'standby';
  return [
    serverNameOf(server.Name),
    server.Leader ? 'leader' : follower,
    status(server.Condition),
    server.LastContact,
    server.UpgradeVersion ? `${server.Version} (${server.UpgradeVersion})` : server.Version,
    server.RedundancyZone || '-',
  ];
}
