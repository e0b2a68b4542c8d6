import { setTimeout } from 'node:timers/promises';
import { RoostError } from '@roost/shared/errors';
import type { Host } from './host.ts';

const pollMs = 250;
/** What an earlier run left on disk can pass for success, so a daemon must also last this long. */
const settleMs = 2000;
const deadlineMs = 45_000;

/** Starts a unit, or restarts it, and resolves with the first thing that `greeting` gives while it runs. */
export async function startService(
  host: Host,
  unitName: string,
  greeting: () => Promise<readonly string[] | undefined>,
): Promise<readonly string[]> {
  const since = `--since=@${Math.floor(Date.now() / 1000)}`;
  const failure = async (message: string): Promise<RoostError> => {
    const log = await host.run('journalctl', '--unit', unitName, since, '--lines=15', '--output=cat').catch(() => '');
    return new RoostError('unavailable', `${message}\n${log}`.trim(), {
      hint: `Follow it with "journalctl -fu ${unitName}". Mend the cause and install again, or undo it: roost uninstall`,
    });
  };
  await host.run('systemctl', 'daemon-reload');
  await host.run('systemctl', 'enable', unitName);
  await host.run('systemctl', 'restart', unitName).catch(async () => {
    throw await failure(`${unitName} did not start.`);
  });
  const startedAtMs = performance.now();
  for (let waitedMs = 0; waitedMs < deadlineMs; waitedMs = performance.now() - startedAtMs) {
    await setTimeout(pollMs);
    const state = (await host.run('systemctl', 'show', '--property=SubState', '--value', unitName)).trim();
    if (state !== 'running') throw await failure(`${unitName} started, and then ended.`);
    const lines = waitedMs >= settleMs ? await greeting() : undefined;
    if (lines) return lines;
  }
  throw await failure(`${unitName} runs, but is not part of a cluster after ${deadlineMs / 1000} s. It keeps trying.`);
}
