import type { Writable } from 'node:stream';
import type { TerminalSize } from '@roost/shared/exec-packets';

/** A command that someone runs in a task. It is killed when the signal that it was started with aborts. */
export interface Attached {
  readonly stdin: Writable;
  /** Takes from the command no faster than it is read. A terminal's output is all `stdout`. */
  readonly output: AsyncIterable<Output>;
  endInput(): void;
  resize(size: TerminalSize): Promise<void>;
  /** To ask once the output has ended. */
  exitCode(): Promise<number>;
}

export interface Output {
  readonly kind: 'stdout' | 'stderr';
  readonly data: Buffer;
}

export interface AttachOptions {
  readonly command: readonly string[];
  /** The first size of its terminal, if it is to have one. */
  readonly terminal: TerminalSize | undefined;
}
