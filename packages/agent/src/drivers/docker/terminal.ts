import { type Clock, sleep } from '@roost/shared/clock';
import type { TerminalSize } from '@roost/shared/exec-packets';
import type { Attached, AttachOptions, Output } from '../attached.ts';
import { killSessions, readProcessFile } from '../process-table.ts';
import type { Engine } from './engine.ts';
import { awaitExitCode, type ExecState } from './exec-state.ts';

const endOfFile = '\x04';
const interrupt = '\x03';
const hangUpDeadlineMs = 5000;

/** Runs a command in a container, on Docker's own terminal if it is to have one. */
export async function attachInside(
  { engine, id: containerId }: { readonly engine: Engine; readonly id: string },
  { command, terminal }: AttachOptions,
  clock: Clock,
  signal: AbortSignal,
): Promise<Attached> {
  const screen = { Tty: terminal !== undefined, ConsoleSize: terminal && [terminal.rows, terminal.columns] };
  const body = { Cmd: command, AttachStdin: true, AttachStdout: true, AttachStderr: true, ...screen };
  const created = { method: 'POST', path: `/containers/${containerId}/exec`, body } as const;
  const { Id: execId } = await engine.call<{ Id: string }>(created, signal);
  const path = `/exec/${execId}`;
  const inspect = (until: AbortSignal): Promise<ExecState> => engine.call({ path: `${path}/json` }, until);

  // The connection outlasts the caller's signal, to carry the last keystrokes.
  const connection = new AbortController();
  const start = { method: 'POST', path: `${path}/start`, body: { Detach: false, ...screen } } as const;
  const socket = (await engine.hijack(start, connection.signal)).on('error', () => {});
  /** The engine cannot end a command. Where the agent may not either, a terminal's keys are all that is left. */
  const hangUp = async (): Promise<void> => {
    if (terminal && socket.writable) socket.write(interrupt + endOfFile);
    const deadline = AbortSignal.timeout(hangUpDeadlineMs);
    let state = await inspect(deadline);
    for (; state.ExitCode === null && !state.Pid; state = await inspect(deadline)) await sleep(clock, 50, deadline);
    // The engine may be on another host, where the number means another process.
    if (state.Running && readProcessFile(state.Pid, 'cgroup').includes(containerId)) killSessions([state.Pid]);
  };
  const disconnect = (): void => connection.abort();
  const onAbort = (): void => void hangUp().then(disconnect, disconnect);
  if (signal.aborted) onAbort();
  else signal.addEventListener('abort', onAbort);

  const resize = async ({ rows, columns }: TerminalSize): Promise<void> => {
    if (terminal) await engine.call({ method: 'POST', path: `${path}/resize`, query: { h: rows, w: columns } }, signal);
  };
  // An engine before API 1.42 ignores ConsoleSize. A command that has already ended cannot be resized.
  if (terminal) await resize(terminal).catch(() => {});
  const chunks: AsyncIterable<Buffer> = socket.iterator({ destroyOnReturn: false });
  return {
    stdin: socket,
    output: terminal ? asStdout(chunks) : demultiplexed(chunks),
    // The engine takes the end of a terminal's input for a detach, and drops the output.
    endInput: () => void (terminal ? socket.write(endOfFile) : socket.end()),
    resize,
    exitCode: () => awaitExitCode(engine, execId, clock, signal),
  };
}

async function* asStdout(chunks: AsyncIterable<Buffer>): AsyncGenerator<Output> {
  for await (const data of chunks) yield { kind: 'stdout', data };
}

/** Each of the engine's frames has a head of eight bytes: the descriptor first, and the length in the last four. */
async function* demultiplexed(chunks: AsyncIterable<Buffer>): AsyncGenerator<Output> {
  let pending = Buffer.alloc(0);
  for await (const chunk of chunks) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 8 && pending.length >= 8 + pending.readUInt32BE(4)) {
      const end = 8 + pending.readUInt32BE(4);
      yield { kind: pending[0] === 1 ? 'stdout' : 'stderr', data: pending.subarray(8, end) };
      pending = pending.subarray(end);
    }
  }
}
