/** Runs the steps that share a key one after another. */
export class Turns {
  /** The last step in line for each key. */
  readonly #last = new Map<string, Promise<unknown>>();

  take<Result>(key: string, step: () => Promise<Result>): Promise<Result> {
    const turn = (this.#last.get(key) ?? Promise.resolve()).then(step, step).finally(() => {
      if (this.#last.get(key) === turn) this.#last.delete(key);
    });
    this.#last.set(key, turn);
    return turn;
  }
}
