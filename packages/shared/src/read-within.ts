/** Gathers a stream into one buffer. `check` sees the size before each chunk is kept, and throws to refuse it. */
export async function readWithin(chunks: AsyncIterable<Uint8Array>, check: (bytes: number) => void): Promise<Buffer> {
  // A list of the chunks would cost a hundred times their size if they came a byte at a time.
  let held = Buffer.alloc(0);
  let bytes = 0;
  for await (const chunk of chunks) {
    const total = bytes + chunk.length;
    check(total);
    if (total > held.length) held = Buffer.concat([held], Math.max(total, 2 * held.length));
    held.set(chunk, bytes);
    bytes = total;
  }
  return held.subarray(0, bytes);
}
