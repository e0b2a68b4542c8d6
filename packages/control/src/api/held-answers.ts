import type { ServerResponse } from 'node:http';
import type { Clock } from '@roost/shared/clock';

export const answerPieceBytes = 64 * 1024;
export const maxHeldAnswerBytes = 256 * 1024 * 1024;
export const maxStallMs = 60_000;

/** Turns an answer that is whole in memory into a response's body. */
export type Pace = (answer: Buffer) => ReadableStream<Uint8Array>;

/** The large answers that clients have yet to read. A client that stops reading is cut off, so that its answer can go. */
export class HeldAnswers {
  readonly #clock: Clock;
  /** By their size. The one whose client read last is at the end. */
  readonly #held = new Map<ServerResponse, number>();
  #bytes = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  send(outgoing: ServerResponse, answer: Buffer): ReadableStream<Uint8Array> {
    if (outgoing.destroyed) return new ReadableStream({ start: (controller) => controller.close() });
    for (const slowest of this.#held.keys()) {
      if (this.#bytes + answer.length <= maxHeldAnswerBytes) break;
      this.#cutOff(slowest);
    }
    this.#held.set(outgoing, answer.length);
    this.#bytes += answer.length;
    const watch = (): (() => void) => this.#clock.after(maxStallMs, () => this.#cutOff(outgoing));
    let cancel = watch();
    let sentBytes = 0;
    outgoing.once('close', () => {
      cancel();
      this.#release(outgoing);
    });
    const pull = (controller: ReadableStreamDefaultController<Uint8Array>): void => {
      if (!this.#held.delete(outgoing)) return;
      this.#held.set(outgoing, answer.length);
      cancel();
      cancel = watch();
      controller.enqueue(answer.subarray(sentBytes, sentBytes + answerPieceBytes));
      sentBytes += answerPieceBytes;
      if (sentBytes >= answer.length) controller.close();
    };
    return new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  #cutOff(outgoing: ServerResponse): void {
    this.#release(outgoing);
    outgoing.destroy();
  }

  #release(outgoing: ServerResponse): void {
    this.#bytes -= this.#held.get(outgoing) ?? 0;
    this.#held.delete(outgoing);
  }
}
