import type { ServerResponse } from 'node:http';
import type { Clock } from '@roost/shared/clock';
import type { LongList } from './long-list.ts';

export const answerPieceBytes = 64 * 1024;
export const maxHeldAnswerBytes = 256 * 1024 * 1024;
export const maxStallMs = 60_000;

/** About the size of a record, which a list keeps in memory until it is sent even if the state has moved on. */
const heldBytesPerItem = 1024;

/** Turns an answer that is held in memory into a response's body. */
export type Pace = (answer: Buffer | LongList) => ReadableStream<Uint8Array>;

/** The large answers that clients have yet to read. A client that stops reading is cut off, so that its answer can go. */
export class HeldAnswers {
  readonly #clock: Clock;
  /** By their size. The one whose client read last is at the end. */
  readonly #held = new Map<ServerResponse, number>();
  #bytes = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  send(outgoing: ServerResponse, answer: Buffer | LongList): ReadableStream<Uint8Array> {
    if (outgoing.destroyed) return new ReadableStream({ start: (controller) => controller.close() });
    const heldBytes = answer.length * (Buffer.isBuffer(answer) ? 1 : heldBytesPerItem);
    for (const slowest of this.#held.keys()) {
      if (this.#bytes + heldBytes <= maxHeldAnswerBytes) break;
      this.#cutOff(slowest);
    }
    this.#held.set(outgoing, heldBytes);
    this.#bytes += heldBytes;
    const watch = (): (() => void) => this.#clock.after(maxStallMs, () => this.#cutOff(outgoing));
    let cancel = watch();
    const pieces = piecesOf(answer);
    outgoing.once('close', () => {
      cancel();
      this.#release(outgoing);
    });
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      if (!this.#held.delete(outgoing)) return;
      this.#held.set(outgoing, heldBytes);
      cancel();
      cancel = watch();
      const next = await pieces.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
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

export async function* piecesOf(answer: Buffer | LongList): AsyncGenerator<Uint8Array> {
  if (!Buffer.isBuffer(answer)) yield* answer.pieces();
  else for (let at = 0; at < answer.length; at += answerPieceBytes) yield answer.subarray(at, at + answerPieceBytes);
}
