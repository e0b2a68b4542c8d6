import { formatDuration } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import type { WirePoolProgress } from '@roost/shared/wire/pool';
import { shellWord } from '@roost/shared/words';
import type { Api } from '../client/api.ts';
import { watch } from '../client/watch.ts';
import { exitCodes } from '../command.ts';
import { aliased, type FlagValues, toggle } from '../flags.ts';
import { print, printJson } from '../terminal/output.ts';
import { signalAfter, timeoutFlag } from '../timeout-flag.ts';
import { poolRoute } from './find.ts';
import { openPoolProgress } from './progress.ts';
import { describeFailure, describeNext, summaryOf } from './views.ts';

export const watchFlags = {
  watch: aliased('w', toggle('follow the rollout until it ends or needs an operator')),
  wait: toggle('the same, but keep following while it waits for an operator'),
  timeout: timeoutFlag,
};
export type WatchFlags = FlagValues<typeof watchFlags>;

export const watchExitCodes =
  'Exit codes with -watch: 0 updated; 1 error, a node is degraded, or -timeout passed; ' +
  '3 the pool waits for an operator, as when it is paused or a node is blocked.';

export function wantsWatching({ watch, wait, timeout }: WatchFlags): boolean {
  if (timeout === undefined || watch || wait) return Boolean(watch || wait);
  throw new RoostError('invalid', '-timeout limits how long a rollout is followed.', { hint: 'Add -watch.' });
}

/** Shows a pool until it is updated or needs an operator. Under -json it prints only the end. Returns the exit code. */
export async function followPool(api: Api, name: string, flags: WatchFlags & { json?: boolean }): Promise<number> {
  const { last, code } = await showUntilSettled(api, name, flags);
  if (flags.json) printJson(last);
  else {
    const failures = last.Nodes.flatMap(describeFailure);
    const heading = `Pool ${JSON.stringify(name)} is ${summaryOf(last.Pool)}.`;
    print([heading, ...failures, ...(failures.length > 0 ? [''] : []), ...describeNext(last)]);
  }
  return code;
}

async function showUntilSettled(
  api: Api,
  name: string,
  { timeout = 0, wait }: WatchFlags,
): Promise<{ last: WirePoolProgress; code: number }> {
  const progress = await openPoolProgress();
  const signal = signalAfter(timeout);
  const onOutage = (): void => progress.note('Lost the server. The rollout is safe; trying again…');
  const updates = watch<WirePoolProgress>(api, poolRoute(name, '/progress'), { signal, onOutage });
  try {
    for (;;) {
      const last = (await updates.next()).value;
      const code = exitCodeOf(last);
      const isSettled = code !== undefined && (code === exitCodes.ok || !wait);
      progress.show(last, isSettled ? [] : describeNext(last));
      if (isSettled) return { last, code };
    }
  } catch (cause) {
    if (!signal.aborted) throw cause;
    throw new RoostError('unavailable', `Timed out after ${formatDuration(timeout)}. The rollout goes on.`, {
      hint: `See what it waits for: roost pool status ${shellWord(name)}`,
      cause,
    });
  } finally {
    progress.close();
  }
}

/** Nothing while the rollout goes on by itself, which includes waiting for a window or a soak. */
function exitCodeOf({ Pool: { Status }, Nodes }: WirePoolProgress): number | undefined {
  if (Status.Updating) return undefined;
  if (Status.Degraded) return exitCodes.failed;
  if (Status.Updated) return exitCodes.ok;
  const hasOnlySkipped = Nodes.every(({ State }) => State === 'updated' || State === 'skipped');
  const isStuck = hasOnlySkipped || Status.Notes.some(({ NeedsOperator }) => NeedsOperator);
  return isStuck ? exitCodes.needsOperator : undefined;
}
