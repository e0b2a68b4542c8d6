import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { type Clock, sleep } from '@roost/shared/clock';
import { formatDuration } from '@roost/shared/duration';
import { identify, isAlive, type ProcessIdentity, readBootId, signalGroup } from '../../drivers/raw-exec/processes.ts';
import type { Journal } from './journal.ts';

export interface Ending {
  /** Absent when its time ran out. */
  readonly code: number | undefined;
  /** The end of stdout and stderr together. */
  readonly output: string;
}

const keptOutputLength = 6000;
const killGraceMs = 5000;
const lookIntervalMs = 50;
/** A daemon that the command started may hold its output open for ever. */
const lastOutputMs = 250;
const terminatedCode = 143;

/**
 * It starts nothing until the agent, having recorded its pid, sends a line. If the agent dies, the second `cat` takes
 * the output, so that a package manager is not ended halfway by SIGPIPE.
 */
const wrapper = `read -r _ || exit
trap : TERM
{ /bin/sh -c "$@" </dev/null 2>&1 3>&-; echo $? >&3; } | { trap '' TERM; cat; cat >/dev/null; }`;

/** Runs an update's commands one at a time, even across a crash of the agent. */
export class Shell {
  readonly #root: string;
  readonly #journal: Journal;
  readonly #clock: Clock;
  readonly #signal: AbortSignal;

  constructor(root: string, journal: Journal, clock: Clock, signal: AbortSignal) {
    this.#root = root;
    this.#journal = journal;
    this.#clock = clock;
    this.#signal = signal;
  }

  /** When the agent closes, this rejects and leaves the command running. */
  async run(script: string, timeoutMs: number, args: readonly string[] = []): Promise<Ending> {
    this.#signal.throwIfAborted();
    const { ROOST_JOIN_TOKEN: _, ...env } = process.env;
    const child = spawn('/bin/sh', ['-c', wrapper, 'sh', script, 'sh', ...args], {
      cwd: this.#root,
      env: { ...env, ROOST_HOST_ROOT: this.#root },
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    });
    try {
      await once(child, 'spawn');
      const leader = identify(child.pid ?? 0);
      if (!leader) throw new Error('/bin/sh ended as soon as it had started.');
      const running = { ...leader, kernelBootId: readBootId(), startedAtMs: this.#clock.nowMs(), timeoutMs };
      await this.#journal.record({ running });
      return await this.#release(child, leader, timeoutMs);
    } finally {
      for (const stream of child.stdio ?? []) stream?.destroy();
      child.unref();
    }
  }

  /** Gives a command from before a restart of the agent the rest of its time, and then ends it. */
  async outwaitOrphan(): Promise<void> {
    const { running } = this.#journal.current();
    if (running?.kernelBootId !== readBootId()) return;
    const usedMs = Math.max(0, this.#clock.nowMs() - running.startedAtMs);
    if (!(await this.#ends(running, running.timeoutMs - usedMs))) await this.#kill(running);
  }

  async #release(child: ChildProcess, leader: ProcessIdentity, timeoutMs: number): Promise<Ending> {
    let output = '';
    child.stdout?.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-keptOutputLength);
    });
    const closed = new Promise<number>((resolve) => child.on('close', () => resolve(terminatedCode)));
    const told = new Promise<number>((resolve) => {
      (child.stdio[3] as Readable).once('data', (line: Buffer) => resolve(Number(line.toString())));
    });
    child.stdin?.on('error', () => {}).end('\n');
    const code = await this.#within(timeoutMs, Promise.race([told, closed]));
    if (code === undefined) await this.#kill(leader);
    await this.#within(lastOutputMs, closed);
    return { code, output: output.trim() };
  }

  async #kill(leader: ProcessIdentity): Promise<void> {
    signalGroup(leader, 'SIGTERM');
    await this.#ends(leader, killGraceMs);
    signalGroup(leader, 'SIGKILL');
    await this.#ends(leader, killGraceMs);
  }

  async #ends(leader: ProcessIdentity, withinMs: number): Promise<boolean> {
    const deadlineMs = this.#clock.monotonicMs() + withinMs;
    while (isAlive(leader) && this.#clock.monotonicMs() < deadlineMs) {
      await sleep(this.#clock, lookIntervalMs, this.#signal);
    }
    return !isAlive(leader);
  }

  async #within<T>(limitMs: number, result: Promise<T>): Promise<T | undefined> {
    this.#signal.throwIfAborted();
    const done = new AbortController();
    const abort = (): void => done.abort();
    this.#signal.addEventListener('abort', abort);
    try {
      return await Promise.race([result, sleep(this.#clock, limitMs, done.signal).then(() => undefined)]);
    } finally {
      this.#signal.removeEventListener('abort', abort);
      abort();
    }
  }
}

/** `what` opens the sentence, as in "The reboot command". */
export function failureOf(what: string, { code, output }: Ending, timeoutMs: number): Error {
  const how = code === undefined ? `did not finish within ${formatDuration(timeoutMs)}` : `exited with code ${code}`;
  return new Error(`${what} ${how}.\n${output}`.trim());
}
