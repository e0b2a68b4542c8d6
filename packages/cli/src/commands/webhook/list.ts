import type { WireWebhook } from '@roost/shared/wire/webhook';
import { connect } from '../../client/api.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { table } from '../../terminal/layout.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List webhooks',
  flags: readFlags,
  examples: ['roost webhook list'],
  async run(flags): Promise<number> {
    const webhooks = await (await connect(flags)).get<WireWebhook[]>('/webhooks');
    const rows = webhooks.map(({ Name, Host, Format, Events }) => [Name, Host, Format, Events.join(', ')]);
    const none = ['No webhooks. Add one: roost webhook add NAME URL'];
    return show(flags, webhooks, () => (rows.length > 0 ? table(['Name', 'Host', 'Format', 'Events'], rows) : none));
  },
});
