import { setImmediate as nextTurn } from 'node:timers/promises';

/** A longer list is translated and sent in pieces, so that it holds up no other request and is never whole in memory. */
export const mostItemsAtOnce = 500;
const itemsPerPiece = 100;

/** A list whose items are translated when they are sent. What `show` gives must not depend on when that is. */
export class LongList<Item = unknown> {
  readonly length: number;
  readonly #items: readonly Item[];
  readonly #show: (item: Item) => unknown;

  constructor(items: readonly Item[], show: (item: Item) => unknown) {
    this.length = items.length;
    this.#items = items;
    this.#show = show;
  }

  map(alter: (shown: unknown) => unknown): LongList<Item> {
    return new LongList(this.#items, (item) => alter(this.#show(item)));
  }

  /** Its JSON, with a turn of the event loop before each piece. */
  async *pieces(): AsyncGenerator<Uint8Array> {
    for (let from = 0; from < this.length; from += itemsPerPiece) {
      await nextTurn();
      const text = JSON.stringify(this.#items.slice(from, from + itemsPerPiece).map((item) => this.#show(item)));
      yield Buffer.from(`${from === 0 ? '[' : ','}${text.slice(1, -1)}`);
    }
    yield Buffer.from(this.length === 0 ? '[]' : ']');
  }

  toJSON(): unknown[] {
    return this.#items.map((item) => this.#show(item));
  }
}
