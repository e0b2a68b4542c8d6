import { formatDuration } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import type { WireRollout } from '@roost/shared/wire/rollout';
import { type Api, connect } from '../../client/api.ts';
import { jobArguments, jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { watch } from '../../client/watch.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { aliased, toggle } from '../../flags.ts';
import { jsonFlags } from '../../kubectl/flags.ts';
import { findNamedJob, type NamedJob } from '../../kubectl/jobs.ts';
import { describeProgress } from '../../kubectl/progress.ts';
import { inform, print, printJson } from '../../terminal/output.ts';
import { signalAfter, timeoutFlag } from '../../timeout-flag.ts';

export const command = defineCommand({
  summary: 'Follow a rollout until it ends',
  details: 'Exit codes: 0 rolled out, or not watched; 1 it failed, passed its progress deadline, or -timeout passed.',
  args: '<resource...>',
  flags: {
    watch: aliased('w', toggle('wait for the end; on unless -watch=false or -json')),
    timeout: timeoutFlag,
    ...jsonFlags,
    ...serverFlags,
  },
  examples: ['roost rollout status deployment/web', 'roost rollout status -n shop -timeout 5m web'],
  async run(flags, ...words): Promise<number> {
    const api = await connect(flags);
    const job = await findNamedJob(api, words);
    const isJson = flags.json || flags.output !== undefined;
    const watches = flags.watch ?? !isJson;
    let shown = '';
    for await (const rollout of watches ? follow(api, job, flags.timeout ?? 0) : [job.rollout]) {
      if (isJson) printJson(rollout);
      const lines = describeProgress(rollout);
      if (!isJson && lines.join() !== shown) print(lines);
      shown = lines.join();
      if (rollout.Status === 'complete') break;
    }
    return exitCodes.ok;
  },
});

async function* follow(api: Api, job: NamedJob, timeoutMs: number): AsyncGenerator<WireRollout> {
  const signal = signalAfter(timeoutMs);
  const onOutage = (): void => inform(['Lost the server. The rollout is safe; trying again…']);
  yield job.rollout;
  try {
    yield* watch<WireRollout>(api, jobRoute(job, '/rollout'), { signal, onOutage });
  } catch (cause) {
    if (!signal.aborted) throw cause;
    throw new RoostError('unavailable', `Timed out after ${formatDuration(timeoutMs)}. The rollout goes on.`, {
      hint: `See what it waits for: roost describe ${jobArguments(job)}`,
      cause,
    });
  }
}
