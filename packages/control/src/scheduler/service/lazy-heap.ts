/** Compared left to right. The least comes first. */
export type Rank = readonly number[];

/**
 * A heap whose items may get worse while they are in it. An item is ranked again when it reaches the top, so a change
 * costs nothing until it matters. An item whose rank is undefined has dropped out.
 */
export class LazyHeap<Item> {
  readonly #entries: { item: Item; rank: Rank }[];
  readonly #rankOf: (item: Item) => Rank | undefined;

  constructor(items: readonly Item[], rankOf: (item: Item) => Rank | undefined) {
    this.#rankOf = rankOf;
    this.#entries = [];
    for (const item of items) {
      const rank = rankOf(item);
      if (rank) this.#entries.push({ item, rank });
    }
    for (let at = this.#entries.length >> 1; at >= 0; at--) this.#sink(at);
  }

  peek(): { readonly item: Item; readonly rank: Rank } | undefined {
    for (let top = this.#entries[0]; top; top = this.#entries[0]) {
      const rank = this.#rankOf(top.item);
      if (rank && compareRanks(rank, top.rank) <= 0) return top;
      if (rank) top.rank = rank;
      else {
        const last = this.#entries.pop();
        if (last && last !== top) this.#entries[0] = last;
      }
      this.#sink(0);
    }
    return undefined;
  }

  #sink(from: number): void {
    const entries = this.#entries;
    const sinking = entries[from];
    if (!sinking) return;
    let at = from;
    for (;;) {
      const [left, right] = [entries[2 * at + 1], entries[2 * at + 2]];
      const least = left && right && compareRanks(right.rank, left.rank) < 0 ? right : left;
      if (!least || compareRanks(least.rank, sinking.rank) >= 0) break;
      entries[at] = least;
      at = 2 * at + (least === left ? 1 : 2);
    }
    entries[at] = sinking;
  }
}

function compareRanks(a: Rank, b: Rank): number {
  for (let at = 0; at < a.length; at++) {
    const difference = (a[at] ?? 0) - (b[at] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}
