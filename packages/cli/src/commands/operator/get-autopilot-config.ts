import type { WireAutopilotConfig } from '@roost/shared/wire/operator';
import { connect } from '../../client/api.ts';
import { readFlags, serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: "Show autopilot's settings",
  flags: { json: readFlags.json, ...serverFlags },
  examples: ['roost operator autopilot get-config'],
  async run(flags): Promise<number> {
    const config = await (await connect(flags)).get<WireAutopilotConfig>('/operator/autopilot/configuration');
    const { CreateIndex: _, ...shown } = config;
    // Unpadded, as Nomad prints them, for the scripts that read this.
    return show(flags, config, () => Object.entries(shown).map(([name, value]) => `${name} = ${value}`));
  },
});
