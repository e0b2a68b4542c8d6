const longestOutputBytes = 4096;

/** The start of what a command prints. The rest is read and dropped, so that the command is never held up. */
export class ExecOutput {
  #kept: Buffer = Buffer.alloc(0);

  add(chunk: Buffer): void {
    const roomBytes = longestOutputBytes - this.#kept.length;
    if (roomBytes > 0) this.#kept = Buffer.concat([this.#kept, chunk.subarray(0, roomBytes)]);
  }

  get text(): string {
    return this.#kept.toString();
  }
}
