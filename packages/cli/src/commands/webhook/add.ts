import { alertKinds, type WireWebhookRequest, webhookFormats } from '@roost/shared/wire/webhook';
import { connect } from '../../client/api.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { choice, repeated, text } from '../../flags.ts';
import { print } from '../../terminal/output.ts';

export const command = defineCommand({
  summary: 'Get a message when a rollout needs promotion or fails, or a node goes down',
  details: 'A webhook of the same name is replaced. Its URL and token are stored encrypted, and never shown again.',
  args: '<name> <url>',
  flags: {
    format: choice('shape', webhookFormats, "what the receiver expects, if the URL's host does not tell"),
    on: repeated(choice('event', alertKinds, 'send only these; all by default')),
    bearer: text('token', 'a token for the receiver'),
    ...serverFlags,
  },
  examples: [
    'roost webhook add phone https://ntfy.sh/my-topic',
    'roost webhook add -format slack -on node-down ops https://chat.example.com/hooks/ops',
  ],
  async run(flags, name, url): Promise<number> {
    const request: WireWebhookRequest = { URL: url, Format: flags.format, Events: flags.on, Token: flags.bearer };
    await (await connect(flags)).put(`/webhook/${encodeURIComponent(name)}`, request);
    print([`Stored the webhook "${name}". Try it: roost webhook test ${name}`]);
    return exitCodes.ok;
  },
});
