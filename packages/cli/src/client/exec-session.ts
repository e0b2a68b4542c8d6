import { RoostError } from '@roost/shared/errors';
import type { WireExecInput, WireExecOutput } from '@roost/shared/wire/client';
import type { WebSocket } from 'ws';
import { escapeFilter } from './escape-key.ts';

export interface SessionOptions {
  readonly hasInput: boolean;
  readonly hasTerminal: boolean;
  readonly escapeKey: string | undefined;
}

/** As a shell reports a command that SIGHUP or SIGPIPE ended. */
const exitCodes = { disconnected: 129, brokenPipe: 141 };
/** The server sends a heartbeat every five seconds. */
const silenceMs = 30_000;

/** Joins this process's input and output to a command's, and returns its exit code. */
export function runRemotely(socket: WebSocket, options: SessionOptions): Promise<number> {
  const { stdin, stdout } = process;
  const isRaw = options.hasTerminal && stdin.isTTY;
  const send = (message: WireExecInput, onSent?: () => void): void => socket.send(JSON.stringify(message), onSent);
  const sendSize = (): void => send({ tty_size: { height: stdout.rows || 24, width: stdout.columns || 80 } });
  const endInput = (): void => send({ stdin: { close: true } });
  let silence: NodeJS.Timeout | undefined;

  return new Promise<number>((resolve, reject) => {
    const breakOff = (): void => reject(brokenOff());
    silence = setInterval(() => socket.isPaused || breakOff(), silenceMs);
    socket.on('close', breakOff).on('message', (text) => {
      silence?.refresh();
      const message: WireExecOutput = JSON.parse(text.toString());
      for (const name of ['stdout', 'stderr'] as const) {
        const data = message[name]?.data;
        if (!data || process[name].write(Buffer.from(data, 'base64')) || socket.isPaused) continue;
        socket.pause();
        process[name].once('drain', () => {
          silence?.refresh();
          socket.resume();
        });
      }
      if (message.error) reject(new RoostError('invalid', message.error));
      if (message.exited) resolve(message.result?.exit_code ?? 0);
    });
    for (const output of [stdout, process.stderr]) output.once('error', () => resolve(exitCodes.brokenPipe));
    socket.resume();

    if (options.hasTerminal) {
      sendSize();
      stdout.on('resize', sendSize);
    }
    if (!options.hasInput) return endInput();
    if (isRaw) stdin.setRawMode(true);
    const filter = isRaw && options.escapeKey ? escapeFilter(options.escapeKey) : undefined;
    stdin.on('end', endInput).on('error', endInput);
    stdin.on('data', (typed: Buffer) => {
      const passed = filter ? filter(typed) : typed;
      if (!passed) return resolve(exitCodes.disconnected);
      // A keyboard is never held back, so that the escape key works on a connection that is stuck.
      if (!filter) stdin.pause();
      send({ stdin: { data: passed.toString('base64') } }, () => stdin.resume());
    });
  }).finally(() => {
    clearInterval(silence);
    socket.terminate();
    if (isRaw) stdin.setRawMode(false);
    if (options.hasInput) stdin.destroy();
  });
}

function brokenOff(): RoostError {
  return new RoostError('unavailable', 'The connection broke off before the command ended.', {
    hint: 'The server or the node went away, or the token ran out. The command is ended with it.',
  });
}
