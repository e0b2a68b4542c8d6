import { RoostError } from '@roost/shared/errors';
import { maxPayloadBytes, type WireDispatchRequest, type WireLaunchResponse } from '@roost/shared/wire/operations';
import { connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { count, pair, repeated, text } from '../../flags.ts';
import { readBytes } from '../../read-input.ts';
import { launchExitCodes, launchFlags, reportLaunch } from '../../rollout/launched.ts';

export const command = defineCommand({
  summary: 'Run a parameterized job once, with a payload and meta',
  details: `The payload is a file of up to 16 KiB, or "-" for standard input. ${launchExitCodes}`,
  args: '<job> [payload-file]',
  flags: {
    meta: repeated(pair('set a meta value that the job asks for')),
    idempotencyToken: text('token', 'start nothing if a job was dispatched with this token before'),
    idPrefixTemplate: text('text', "put this in the new job's id"),
    priority: count('number', "use this priority instead of the job's own", 100),
    ...launchFlags,
    ...serverFlags,
  },
  examples: ['roost job dispatch -meta size=small resize photo.json'],
  async run(flags, word, file?: string): Promise<number> {
    const request: WireDispatchRequest = {
      Payload: file === undefined ? null : await readPayload(file),
      Meta: Object.fromEntries(flags.meta ?? []),
      IdPrefixTemplate: flags.idPrefixTemplate,
      Priority: flags.priority,
    };
    const api = await connect(flags);
    const job = await findJob(api, word);
    const route = jobRoute(job, '/dispatch', { idempotency_token: flags.idempotencyToken });
    return reportLaunch(api, job, await api.put<WireLaunchResponse>(route, request), flags);
  },
});

async function readPayload(file: string): Promise<string> {
  const bytes = await readBytes(file, maxPayloadBytes);
  if (bytes.length <= maxPayloadBytes) return bytes.toString('base64');
  throw new RoostError('too-large', `The payload is over the limit of ${maxPayloadBytes / 1024} KiB.`, {
    hint: 'Store the data elsewhere, and send its address.',
  });
}
