import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { backoffMs, type Clock, sleep } from '@roost/shared/clock';
import { diskFaultIn } from '@roost/shared/disk-fault';
import { syncFolder } from '@roost/shared/durable-file';
import { messageOf, RoostError, systemCodeOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { etcdEnvironment } from './binary.ts';
import { etcdUrl, type MemberSettings, type MemberStart, memberArguments } from './member-command.ts';
import { type MemberLine, readMemberLine } from './member-log.ts';

export interface MemberParts extends MemberSettings {
  readonly clock: Clock;
  readonly log: Logger;
}

/** Why a member cannot run again. Wipe it; one that lost its data must also be removed before it is added anew. */
export type MemberEnd = 'removed' | 'lost-data';

export type MemberState = 'stopped' | 'starting' | 'serving' | MemberEnd;

interface MemberEvents {
  state: [state: MemberState];
  gone: [end: MemberEnd];
}

/** etcd waits seconds for other servers' watches to end. All that it has acknowledged is on disk, so it need not. */
const stopGraceMs = 200;
const steadyAfterMs = 60_000;
const repeatAfterMs = 60_000;
const lostDataHint =
  'If most voters are up, the leader replaces it and nothing is lost. If not, restore the data directory from a backup, or start another voter with --recover.';

function crashHint(folder: string): string {
  return `If its data is damaged and most voters are up, stop this server, move ${folder} aside, and start it again.`;
}

/** This server's etcd process, started again whenever it exits, until it is stopped or gone. */
export class Member extends EventEmitter<MemberEvents> {
  readonly clientUrl: string;
  readonly peerUrl: string;
  readonly #parts: MemberParts;
  #state: MemberState = 'stopped';
  #stopping = new AbortController();
  #supervising: Promise<void> = Promise.resolve();
  #pid: number | undefined;
  #lastProblem: string | undefined;
  /** When each recent warning was passed on. A member that cannot start says the same few things at each try. */
  readonly #warnedAtMs = new Map<string, number>();

  constructor(parts: MemberParts) {
    super();
    this.#parts = parts;
    this.clientUrl = etcdUrl(parts.advertiseHost, parts.clientPort);
    this.peerUrl = etcdUrl(parts.advertiseHost, parts.peerPort);
  }

  /** It is `starting` until it has found a quorum, and answers no client before. */
  get state(): MemberState {
    return this.#state;
  }

  get pid(): number | undefined {
    return this.#pid;
  }

  async hasData(): Promise<boolean> {
    const files = await readdir(path.join(this.#parts.folder, 'member', 'wal')).catch(ignoreMissing);
    return files?.some((file) => file.endsWith('.wal')) ?? false;
  }

  /** Throws if a port is taken. Does not wait for a quorum: see `whenServing`. */
  async start(start: MemberStart): Promise<void> {
    const stopped = this.stop();
    const stopping = new AbortController();
    this.#stopping = stopping;
    const prepared = stopped.then(() => this.#prepare());
    this.#supervising = prepared.then(
      () => this.#supervise(start, stopping.signal),
      // The caller gets this error.
      () => undefined,
    );
    await prepared;
  }

  /** Rejects if the member is stopped or gone first. */
  async whenServing(signal: AbortSignal): Promise<void> {
    while (this.#state === 'starting' && !signal.aborted) await Promise.allSettled([once(this, 'state', { signal })]);
    if (this.#state === 'serving') return;
    const reason = this.#lastProblem ?? (this.#state === 'starting' ? 'it has found no quorum' : this.#state);
    throw new RoostError('unavailable', `This server's etcd member did not start: ${reason}.`, {
      hint: `Check that the servers reach each other's etcd ports, such as ${this.peerUrl}. The debug log has etcd's own.`,
    });
  }

  /** If the member leads, move the leadership first, or the others wait for an election. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#supervising;
  }

  /** Stops it and deletes its data, all or nothing. */
  async wipe(): Promise<void> {
    await this.stop();
    const { folder } = this.#parts;
    const trash = `${folder}.trash`;
    await rm(trash, { recursive: true, force: true });
    await rename(folder, trash).catch(ignoreMissing);
    await syncFolder(path.dirname(folder));
    await rm(trash, { recursive: true, force: true });
    this.#enter('stopped');
  }

  async #prepare(): Promise<void> {
    const { bindAddress, clientPort, peerPort, folder } = this.#parts;
    await checkPort(bindAddress, clientPort, 'client');
    await checkPort(bindAddress, peerPort, 'peer');
    await mkdir(folder, { recursive: true, mode: 0o700 });
    this.#lastProblem = undefined;
    this.#enter('starting');
  }

  async #supervise(first: MemberStart, signal: AbortSignal): Promise<void> {
    const { clock, log, folder } = this.#parts;
    let start = first;
    let toldProblem: string | undefined;
    for (let attempt = 0; !signal.aborted; attempt++) {
      const startedAtMs = clock.monotonicMs();
      const end = await this.#run(start, signal).catch((error) => {
        this.#lastProblem = messageOf(error);
      });
      if (signal.aborted) break;
      if (end) {
        const hint = end === 'lost-data' ? lostDataHint : undefined;
        log.warn({ end, folder, reason: this.#lastProblem, hint }, "This server's etcd member cannot run again");
        this.#enter(end);
        this.emit('gone', end);
        return;
      }
      // Founding or forcing a cluster a second time would split it.
      if (this.#state === 'serving') start = { kind: 'existing' };
      if (clock.monotonicMs() - startedAtMs > steadyAfterMs) [attempt, toldProblem] = [0, undefined];
      this.#enter('starting');
      const fault = diskFaultIn(this.#lastProblem ?? '');
      const hint = fault ? `In ${folder}, ${fault.cause}. ${fault.fix}` : attempt > 0 ? crashHint(folder) : undefined;
      const problem = hint ?? this.#lastProblem;
      log[problem === toldProblem ? 'debug' : 'warn'](
        { reason: this.#lastProblem, hint },
        'etcd exited; starting it again',
      );
      toldProblem = problem;
      await Promise.allSettled([sleep(clock, backoffMs(attempt, 250, 10_000), signal)]);
    }
    this.#enter('stopped');
  }

  /** Runs etcd until it exits. */
  async #run(start: MemberStart, signal: AbortSignal): Promise<MemberEnd | undefined> {
    const { binary, clock } = this.#parts;
    if ((start.kind === 'existing' || start.kind === 'force-new') && !(await this.hasData())) {
      this.#lastProblem = `${this.#parts.folder} holds no data`;
      return 'lost-data';
    }
    if (signal.aborted) return undefined;
    // An etcd that outlived its server would go on leading. Detached, so that Ctrl-C lets the server hand over first.
    const command = ['--pdeathsig', 'KILL', '--', binary.command, ...memberArguments(this.#parts, start)];
    const child = spawn('setpriv', command, {
      env: etcdEnvironment(),
      stdio: ['ignore', 'ignore', 'pipe'],
      detached: true,
    });
    this.#pid = child.pid;
    let end: MemberEnd | undefined;
    let problem: string | undefined;
    let cancelKill: (() => void) | undefined;
    const halt = (): void => {
      child.kill('SIGTERM');
      cancelKill ??= clock.after(stopGraceMs, () => child.kill('SIGKILL'));
    };
    signal.addEventListener('abort', halt);
    createInterface({ input: child.stderr }).on('line', (text) => {
      const line = readMemberLine(text);
      this.#pass(line);
      if (line.isFatal || line.sign === 'removed') problem ??= line.text;
      if (line.sign === 'serving') this.#enter('serving');
      else end ??= line.sign;
      if (line.sign === 'removed') halt();
    });
    try {
      const [code, signalName] = await once(child, 'close');
      this.#lastProblem = problem ?? (signalName ? `it got ${signalName}` : `it exited with status ${code}`);
      return end;
    } finally {
      this.#pid = undefined;
      cancelKill?.();
      signal.removeEventListener('abort', halt);
    }
  }

  #pass({ level, text }: MemberLine): void {
    const { clock, log } = this.#parts;
    const atMs = clock.monotonicMs();
    for (const [told, toldAtMs] of this.#warnedAtMs)
      if (atMs - toldAtMs >= repeatAfterMs) this.#warnedAtMs.delete(told);
    const isRepeat = this.#warnedAtMs.has(text);
    const isWarning = level === 'warn' && !isRepeat && !this.#stopping.signal.aborted;
    if (isWarning) this.#warnedAtMs.set(text, atMs);
    log[isWarning ? 'warn' : 'debug']({ from: 'etcd' }, text);
  }

  #enter(state: MemberState): void {
    if (state === this.#state) return;
    this.#state = state;
    this.emit('state', state);
  }
}

async function checkPort(host: string, port: number, role: 'client' | 'peer'): Promise<void> {
  const probe = createServer((socket) => socket.destroy());
  try {
    await once(probe.listen(port, host), 'listening');
  } catch (error) {
    const reason = systemCodeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new RoostError('unavailable', `Cannot open etcd's ${role} port, ${port} on ${host}: ${reason}.`, {
      hint: `Stop the program that has it (ss -ltnp 'sport = ${port}' names it), or give this server other ports.`,
      cause: error,
    });
  }
  await once(probe.close(), 'close');
}

function ignoreMissing(error: unknown): undefined {
  if (systemCodeOf(error) !== 'ENOENT') throw error;
}
