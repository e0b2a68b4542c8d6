/** One stream of chance. Each part has its own, so that leaving a step out disturbs the others little. */
export class Random {
  #state: number;

  constructor(seed: number, purpose: string) {
    this.#state = seed;
    for (const character of purpose) this.#state = this.#next() ^ character.charCodeAt(0);
  }

  /** From 0 up to 1. */
  fraction(): number {
    return this.#next() / 2 ** 32;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(percent: number): boolean {
    return this.fraction() * 100 < percent;
  }

  pick<const Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)] as Item;
  }

  hex(length: number): string {
    let digits = '';
    while (digits.length < length) digits += this.#next().toString(16).padStart(8, '0');
    return digits.slice(0, length);
  }

  uuid(): string {
    return `${this.hex(8)}-0000-4000-8000-${this.hex(12)}`;
  }

  /** A counter, scrambled. */
  #next(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (bits ^ (bits >>> 16)) >>> 0;
  }
}
