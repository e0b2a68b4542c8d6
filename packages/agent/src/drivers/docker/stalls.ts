import type { Clock } from '@roost/shared/clock';

/** Longer than a task waits between two tries, so that a stall lasts for as long as something runs into it. */
const lapseMs = 75_000;

/**
 * The requests that an engine fails to serve while it answers others, as when its disk or containerd is stuck. Each
 * counts until the same request is served, or until nothing has asked it for a while.
 */
export class Stalls {
  readonly #clock: Clock;
  readonly #onChange: () => void;
  readonly #stalls = new Map<string, { readonly description: string; readonly cancelLapse: () => void }>();
  readonly #inFlight = new Map<string, number>();

  constructor(clock: Clock, onChange: () => void) {
    this.#clock = clock;
    this.#onChange = onChange;
  }

  /** That of the oldest. */
  get description(): string | undefined {
    return this.#stalls.values().next().value?.description;
  }

  begin(request: string): void {
    this.#inFlight.set(request, (this.#inFlight.get(request) ?? 0) + 1);
  }

  end(request: string): void {
    const left = (this.#inFlight.get(request) ?? 0) - 1;
    if (left > 0) this.#inFlight.set(request, left);
    else this.#inFlight.delete(request);
  }

  note(request: string, description: string): void {
    const earlier = this.#stalls.get(request);
    earlier?.cancelLapse();
    const cancelLapse = this.#clock.after(lapseMs, () =>
      this.#inFlight.has(request) ? this.note(request, description) : this.forget(request),
    );
    this.#stalls.set(request, { description: earlier?.description ?? description, cancelLapse });
    if (!earlier) this.#onChange();
  }

  forget(request: string): void {
    this.#stalls.get(request)?.cancelLapse();
    if (this.#stalls.delete(request)) this.#onChange();
  }

  /** Calls nobody back. */
  clear(): void {
    for (const { cancelLapse } of this.#stalls.values()) cancelLapse();
    this.#stalls.clear();
  }
}
