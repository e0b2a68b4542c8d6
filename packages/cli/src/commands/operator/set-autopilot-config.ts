import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import type { WireAutopilotConfig } from '@roost/shared/wire/operator';
import { connect } from '../../client/api.ts';
import { readFlags, serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { count, type Flag, toggle } from '../../flags.ts';
import { show } from '../../views/show.ts';

const path = '/operator/autopilot/configuration';

export const command = defineCommand({
  summary: "Change some of autopilot's settings",
  flags: {
    cleanupDeadServers: toggle('remove dead servers without an operator'),
    lastContactThreshold: duration("the slowest healthy answer to the leader's ping"),
    maxTrailingLogs: count('revisions', 'the largest healthy lag'),
    serverStabilizationTime: duration('how long a server must be healthy before it may vote'),
    failedServerThreshold: duration('the silence after which a voter is replaced'),
    deadServerThreshold: duration('the silence after which a server is removed'),
    minQuorum: count('servers', 'the fewest voters and stable standbys that cleanup leaves'),
    enableRedundancyZones: toggle('spread the voters over zones'),
    disableUpgradeMigration: toggle('do not move the votes to newer servers'),
    enableCustomUpgrades: toggle("compare upgrade_version in place of Roost's version"),
    checkIndex: count('index', 'change nothing unless this is still the ModifyIndex'),
    json: readFlags.json,
    ...serverFlags,
  },
  examples: [
    'roost operator autopilot set-config -enable-redundancy-zones',
    'roost operator autopilot set-config -cleanup-dead-servers=false -server-stabilization-time 30s',
  ],
  async run(flags): Promise<number> {
    const settings = {
      CleanupDeadServers: flags.cleanupDeadServers,
      LastContactThreshold: flags.lastContactThreshold,
      MaxTrailingLogs: flags.maxTrailingLogs,
      ServerStabilizationTime: flags.serverStabilizationTime,
      FailedServerThreshold: flags.failedServerThreshold,
      DeadServerThreshold: flags.deadServerThreshold,
      MinQuorum: flags.minQuorum,
      EnableRedundancyZones: flags.enableRedundancyZones,
      DisableUpgradeMigration: flags.disableUpgradeMigration,
      EnableCustomUpgrades: flags.enableCustomUpgrades,
    } satisfies Partial<WireAutopilotConfig>;
    if (Object.values(settings).every((value) => value === undefined)) {
      throw new RoostError('invalid', 'Give a setting to change.', {
        hint: 'List them: roost operator autopilot set-config -help',
      });
    }
    const api = await connect(flags);
    if (!(await api.put<boolean>({ path, query: { cas: flags.checkIndex } }, settings))) {
      throw new RoostError('conflict', `Nothing was changed: the settings' ModifyIndex is not ${flags.checkIndex}.`, {
        hint: 'See them as they are now: roost operator autopilot get-config',
      });
    }
    return show(flags, flags.json && (await api.get<WireAutopilotConfig>(path)), () => ['Configuration updated.']);
  },
});

function duration(help: string): Flag<string> {
  return {
    valueName: 'duration',
    help,
    parse(value, name): string {
      if (parseDurationNs(value) !== undefined) return value;
      throw new RoostError('invalid', `${name} takes a duration such as 200ms or 10s, not ${JSON.stringify(value)}.`);
    },
  };
}
