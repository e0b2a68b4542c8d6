import { open, readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import type { LogOptions } from '../driver.ts';
import { unlessMissing } from '../missing-file.ts';

export const logsFolderName = 'logs';
const chunkBytes = 64 * 1024;

/** One of a task's outputs, kept as `stdout.0`, `stdout.1` and so on, and a reader's place in it. */
export class LogFiles {
  readonly #folder: string;
  readonly #source: LogOptions['source'];
  #index = 0;
  #position = 0;

  constructor(taskFolder: string, source: LogOptions['source']) {
    this.#folder = path.join(taskFolder, logsFolderName);
    this.#source = source;
  }

  async newestIndex(): Promise<number> {
    return (await this.#indexes()).at(-1) ?? 0;
  }

  /** The start is that of the oldest file that is still kept. */
  async seek(origin: LogOptions['origin'], offsetBytes: number): Promise<void> {
    const indexes = await this.#indexes();
    const sizes = await Promise.all(
      indexes.map(async (index) => (await unlessMissing(stat(this.#file(index))))?.size ?? 0),
    );
    const totalBytes = sizes.reduce((sum, size) => sum + size, 0);
    let skipBytes = origin === 'start' ? offsetBytes : Math.max(0, totalBytes - offsetBytes);
    for (const [place, index] of indexes.entries()) {
      this.#index = index;
      this.#position = skipBytes;
      skipBytes -= sizes[place] ?? 0;
      if (skipBytes < 0) return;
    }
  }

  /** Yields what has been written since the last call. */
  async *readOn(): AsyncGenerator<Uint8Array> {
    // The listing comes first: a file that has a successor in it is complete.
    for (const index of await this.#indexes()) {
      if (index < this.#index) continue;
      if (index > this.#index) this.#position = 0;
      this.#index = index;
      yield* this.#readFile();
    }
  }

  async *#readFile(): AsyncGenerator<Uint8Array> {
    const file = await unlessMissing(open(this.#file(this.#index)));
    if (!file) return;
    try {
      const { size } = await file.stat();
      while (this.#position < size) {
        const length = Math.min(chunkBytes, size - this.#position);
        const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, this.#position);
        if (bytesRead === 0) return;
        this.#position += bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
    } finally {
      await file.close();
    }
  }

  async #indexes(): Promise<number[]> {
    const names = (await unlessMissing(readdir(this.#folder))) ?? [];
    return names
      .filter((name) => name.startsWith(`${this.#source}.`))
      .map((name) => Number(path.extname(name).slice(1)))
      .filter(Number.isInteger)
      .sort((a, b) => a - b);
  }

  #file(index: number): string {
    return path.join(this.#folder, `${this.#source}.${index}`);
  }
}
