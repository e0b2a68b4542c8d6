import { type ChildProcess, spawn } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '@roost/shared/duration';
import { maxUpgradeTextLength } from '@roost/shared/upgrade';
import { identify } from '../drivers/raw-exec/processes.ts';
import { type Beat, beatMs, type Executable, type TrialTimes, trialName } from './contract.ts';

/** Without a beat for this long, an agent hangs. */
const longestSilenceMs = 10_000;
const stopDeadlineMs = 10_000;

/**
 * Runs another version as this agent, in a child process, until it has stayed connected or has failed to. That process
 * has ended when this resolves, with what went wrong if anything did.
 */
export async function runTrial(
  { attemptId, version, entry }: Executable & { readonly attemptId: string },
  times: TrialTimes,
  stopped: Promise<void>,
): Promise<{ clause: string; output: string } | undefined> {
  const child = spawn(process.execPath, [...process.execArgv, entry, ...process.argv.slice(2)], {
    argv0: trialName + attemptId,
    stdio: ['ignore', 'inherit', 'pipe', 'ipc'],
  });
  let output = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    process.stderr.write(text);
    output = (output + text).slice(-maxUpgradeTextLength);
  });
  const closed = new Promise((resolve) => child.once('close', resolve));
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) => resolve(`could not be started: ${error.message}`));
    child.once('exit', (code, signal) => resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`));
  });
  const over = new AbortController();
  const clause = await Promise.race([
    stopped.then(() => 'was still on trial when the agent was stopped'),
    ended,
    judge(child, version, times, over.signal),
  ]);
  over.abort();
  // One that has failed may hang, and its node is silent meanwhile.
  child.kill(clause ? 'SIGKILL' : 'SIGTERM');
  const deadline = setTimeout(() => child.kill('SIGKILL'), stopDeadlineMs);
  await ended;
  clearTimeout(deadline);
  // Its last words may be on their way, and a process that it left behind may hold the pipe open.
  await Promise.race([closed, sleep(beatMs)]);
  child.stderr?.destroy();
  return clause ? { clause, output } : undefined;
}

/** It passes on a beat, so never on the strength of time alone. */
function judge(
  child: ChildProcess,
  version: string,
  times: TrialTimes,
  signal: AbortSignal,
): Promise<string | undefined> {
  const startedAtMs = performance.now();
  let heardAtMs: number | undefined;
  let connectedAtMs: number | undefined;
  let hasConnected = false;
  return new Promise((resolve) => {
    child.on('message', (beat: Partial<Beat> | null) => {
      heardAtMs = performance.now();
      connectedAtMs = beat?.isConnected ? (connectedAtMs ?? heardAtMs) : undefined;
      hasConnected ||= connectedAtMs !== undefined;
      if (beat?.version !== version) resolve(`turned out to be version ${beat?.version}`);
      else if (connectedAtMs !== undefined && heardAtMs - connectedAtMs >= times.stayUpMs) resolve(undefined);
    });
    const timer = setInterval(() => {
      const nowMs = performance.now();
      const silenceMs = nowMs - (heardAtMs ?? nowMs);
      if (hasConnected && silenceMs > Math.min(longestSilenceMs, times.reconnectMs))
        resolve('hung after it had connected');
      else if (connectedAtMs === undefined && nowMs - startedAtMs > times.reconnectMs)
        resolve(
          hasConnected ? 'did not stay connected' : `did not connect within ${formatDuration(times.reconnectMs)}`,
        );
    }, beatMs);
    signal.addEventListener('abort', () => clearInterval(timer));
  });
}

/** An agent on trial ends when its parent does, unless it hangs. Then it still holds the data directory. */
export async function killLeftoverTrial(attemptId: string): Promise<void> {
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name)).map(Number)) {
    const command = await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '');
    if (!command.startsWith(`${trialName}${attemptId}\0`)) continue;
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
    // A process counts as gone a moment before its last thread has let go of its files.
    for (let waitedMs = 0; waitedMs === 0 || (waitedMs < stopDeadlineMs && identify(pid)); waitedMs += beatMs)
      await sleep(beatMs);
  }
}
