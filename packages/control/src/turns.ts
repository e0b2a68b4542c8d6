/** Lets so many callers go on in each turn of the event loop, and the rest in later turns, in their order. */
export class Turns {
  readonly #perTurn: number;
  readonly #waiting = new Set<() => void>();
  #taken = 0;

  constructor(perTurn: number) {
    this.#perTurn = perTurn;
  }

  take(): Promise<void> {
    return new Promise((goOn) => (this.#taken < this.#perTurn ? this.#give(goOn) : this.#waiting.add(goOn)));
  }

  #give(goOn: () => void): void {
    if (this.#taken++ === 0) setImmediate(() => this.#startOver());
    goOn();
  }

  #startOver(): void {
    this.#taken = 0;
    for (const goOn of this.#waiting) {
      if (this.#taken === this.#perTurn) return;
      this.#waiting.delete(goOn);
      this.#give(goOn);
    }
  }
}
