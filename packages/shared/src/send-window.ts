import { EventEmitter, once } from 'node:events';
import { streamWindowBytes } from './protocol.ts';

const maxPieceBytes = 64 * 1024;

/** The sending side of a stream. It waits while a window's worth is unacknowledged, counted before base64. */
export class SendWindow {
  readonly #send: (base64: string) => void;
  readonly #acks = new EventEmitter();
  #unacknowledgedBytes = 0;

  constructor(send: (base64: string) => void) {
    this.#send = send;
  }

  async write(chunk: Uint8Array, signal: AbortSignal): Promise<void> {
    for (let rest = chunk; rest.length > 0; ) {
      while (this.#unacknowledgedBytes >= streamWindowBytes) await once(this.#acks, 'ack', { signal });
      signal.throwIfAborted();
      const piece = rest.subarray(0, Math.min(maxPieceBytes, streamWindowBytes - this.#unacknowledgedBytes));
      this.#unacknowledgedBytes += piece.length;
      this.#send(Buffer.from(piece).toString('base64'));
      rest = rest.subarray(piece.length);
    }
  }

  acknowledge(bytes: number): void {
    this.#unacknowledgedBytes = Math.max(0, this.#unacknowledgedBytes - bytes);
    this.#acks.emit('ack');
  }
}
