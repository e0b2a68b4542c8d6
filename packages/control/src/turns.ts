/** Lets so many callers go on in each turn of the event loop, and the rest in later turns. */
export class Turns {
  readonly #perTurn: number;
  readonly #first: 'oldest' | 'newest';
  readonly #waiting: (() => void)[] = [];
  #taken = 0;

  constructor(perTurn: number, first: 'oldest' | 'newest' = 'oldest') {
    this.#perTurn = perTurn;
    this.#first = first;
  }

  take(): Promise<void> {
    return new Promise((goOn) => (this.#taken < this.#perTurn ? this.#give(goOn) : this.#waiting.push(goOn)));
  }

  #give(goOn: () => void): void {
    if (this.#taken++ === 0) setImmediate(() => this.#startOver());
    goOn();
  }

  #startOver(): void {
    this.#taken = 0;
    const isInOrder = this.#first === 'oldest';
    const next = isInOrder ? this.#waiting.splice(0, this.#perTurn) : this.#waiting.splice(-this.#perTurn).reverse();
    for (const goOn of next) this.#give(goOn);
  }
}
