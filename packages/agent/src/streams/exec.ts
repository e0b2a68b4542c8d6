import { type Clock, sleep } from '@roost/shared/clock';
import { decodePackets, encodePacket, type Packet, type TerminalSize } from '@roost/shared/exec-packets';
import type { RequestOf } from '@roost/shared/stream-requests';
import type { Attached, AttachOptions } from '../drivers/attached.ts';

export interface ExecParts {
  readonly clock: Clock;
  attach(options: AttachOptions): Promise<Attached>;
}

/** A client sends its terminal's size as soon as it is connected, and a command may ask for it as soon as it starts. */
const sizeWaitMs = 500;
const usualSize: TerminalSize = { rows: 24, columns: 80 };

/** Runs a command for a client. Each direction moves only as fast as its reader. */
export async function* serveExec(
  { clock, attach }: ExecParts,
  { command, hasTerminal }: RequestOf<'exec'>,
  input: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  yield encodePacket({ kind: 'accepted' });
  const packets = decodePackets(input);
  const first = packets.next().then(
    ({ value }): Packet | undefined => value,
    () => undefined,
  );
  const early = hasTerminal ? await Promise.race([first, sleep(clock, sizeWaitMs, signal)]) : undefined;
  const size = early?.kind === 'size' ? early : usualSize;
  const attached = await attach({ command, terminal: hasTerminal ? size : undefined });

  const feed = async (): Promise<void> => {
    const packet = await first;
    if (packet && packet !== size) await deliver(attached, packet);
    for await (const next of packets) await deliver(attached, next);
  };
  // The input fails only when the stream is over, which ends the command too.
  feed().catch(() => {});
  for await (const output of attached.output) yield encodePacket(output);
  yield encodePacket({ kind: 'exit', code: await attached.exitCode() });
}

/** What a command can no longer take is dropped: its output and exit code are still to come. */
async function deliver(attached: Attached, packet: Packet): Promise<void> {
  const { stdin } = attached;
  if (packet.kind === 'size') await attached.resize(packet).catch(() => {});
  else if (!stdin.writable) return;
  else if (packet.kind === 'stdin-end') attached.endInput();
  else if (packet.kind === 'stdin') await new Promise((resolve) => stdin.write(packet.data, resolve));
}
