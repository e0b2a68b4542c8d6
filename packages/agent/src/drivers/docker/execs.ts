import { readFile } from 'node:fs/promises';
import type { Clock } from '@roost/shared/clock';
import { RoostError } from '@roost/shared/errors';
import { DriverUnavailable, type ExecResult } from '../driver.ts';
import { ExecOutput } from '../exec-output.ts';
import { type Engine, EngineRefusal } from './engine.ts';
import { awaitExitCode, type ExecState } from './exec-state.ts';
import { framePayloads } from './streams.ts';

const pingDeadlineMs = 2000;

/**
 * Runs commands in containers. The engine cannot end one, so a command that was given up on is killed from the host
 * before it runs again. Where the agent may not do that, it does not run again until it has ended.
 */
export class Execs {
  readonly #clock: Clock;
  /** The ids of those that were given up on, by container and then by command. */
  readonly #abandoned = new Map<string, Map<string, string[]>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** A caller that gives up gets `DriverUnavailable` if it was the engine that kept it waiting, and not the command. */
  async run(engine: Engine, containerId: string, command: readonly string[], signal: AbortSignal): Promise<ExecResult> {
    const abandoned = this.#abandonedOf(containerId, command);
    const id = await this.#create(engine, containerId, command, signal).catch((error: unknown) => {
      throw signal.aborted ? notBegun(error) : error;
    });
    try {
      return await this.#follow(engine, id, signal);
    } catch (error) {
      abandoned.push(id);
      if (signal.aborted) await requireAnswer(engine);
      throw error;
    }
  }

  async #create(engine: Engine, containerId: string, command: readonly string[], signal: AbortSignal): Promise<string> {
    const abandoned = this.#abandonedOf(containerId, command);
    for (const id of [...abandoned]) {
      await this.#end(engine, containerId, id, signal);
      if (abandoned.includes(id)) abandoned.splice(abandoned.indexOf(id), 1);
    }
    const body = { Cmd: command, AttachStdout: true, AttachStderr: true };
    const path = `/containers/${containerId}/exec`;
    return (await engine.call<{ Id: string }>({ method: 'POST', path, body }, signal)).Id;
  }

  forget(containerId: string): void {
    this.#abandoned.delete(containerId);
  }

  async #follow(engine: Engine, id: string, signal: AbortSignal): Promise<ExecResult> {
    const body = { Detach: false, Tty: false };
    const frames = await engine.stream({ method: 'POST', path: `/exec/${id}/start`, body }, signal);
    const output = new ExecOutput();
    for await (const chunk of framePayloads(frames)) output.add(chunk);
    return { exitCode: await awaitExitCode(engine, id, this.#clock, signal), output: output.text };
  }

  async #end(engine: Engine, containerId: string, id: string, signal: AbortSignal): Promise<void> {
    const state = await engine.find<ExecState>({ path: `/exec/${id}/json` }, signal);
    if (!state?.Running || (await killInside(containerId, state.Pid))) return;
    throw new RoostError('conflict', 'The last run of this command timed out, and has still not ended.');
  }

  #abandonedOf(containerId: string, command: readonly string[]): string[] {
    const byCommand = this.#abandoned.get(containerId) ?? new Map<string, string[]>();
    const ids = byCommand.get(JSON.stringify(command)) ?? [];
    this.#abandoned.set(containerId, byCommand.set(JSON.stringify(command), ids));
    return ids;
  }
}

export function notBegun(cause: unknown): DriverUnavailable {
  return new DriverUnavailable('Docker did not start the command in time.', { cause });
}

async function requireAnswer(engine: Engine): Promise<void> {
  const ping = { path: '/_ping', isProbe: true, deadlineMs: pingDeadlineMs };
  await engine.call(ping, new AbortController().signal).catch((error: unknown) => {
    if (!(error instanceof EngineRefusal)) throw error;
  });
}

/** The engine may be on another host, where the id means another process. The cgroup shows that it is the right one. */
async function killInside(containerId: string, pid: number): Promise<boolean> {
  try {
    const isInside = pid > 1 && (await readFile(`/proc/${pid}/cgroup`, 'utf8')).includes(containerId);
    // The runtime gives each command a session, and so a process group, of its own.
    return isInside && process.kill(-pid, 'SIGKILL');
  } catch {
    return false;
  }
}
