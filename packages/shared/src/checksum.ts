import { createHash } from 'node:crypto';

export const checksumLength = 16;

/** Finds damage. It is no defence against someone who can write to the file. */
export function checksumOf(content: string | Uint8Array): string {
  return new RunningChecksum().add(content).end();
}

/** The same, of content that comes in pieces. */
export class RunningChecksum {
  readonly #hash = createHash('sha256');

  add(piece: string | Uint8Array): this {
    this.#hash.update(piece);
    return this;
  }

  end(): string {
    return this.#hash.digest('hex').slice(0, checksumLength);
  }
}
