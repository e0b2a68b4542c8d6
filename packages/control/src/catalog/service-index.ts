import type { Allocation } from '../state/records.ts';

const none: ReadonlySet<string> = new Set();

/** Which allocations report a service of each name, in any namespace. */
export class ServiceIndex {
  readonly #idsByName = new Map<string, Set<string>>();

  names(): Iterable<string> {
    return this.#idsByName.keys();
  }

  allocationIdsOf(name: string): ReadonlySet<string> {
    return this.#idsByName.get(name) ?? none;
  }

  write(id: string, before: Allocation | undefined, after: Allocation | undefined): void {
    if (before?.report.services === after?.report.services) return;
    for (const { name } of before?.report.services ?? []) {
      const ids = this.#idsByName.get(name);
      if (ids?.delete(id) && ids.size === 0) this.#idsByName.delete(name);
    }
    for (const { name } of after?.report.services ?? []) {
      this.#idsByName.set(name, (this.#idsByName.get(name) ?? new Set<string>()).add(id));
    }
  }
}
