import type { AllocationReport } from '@roost/shared/allocation';

export const mostCommonParts = 1000;
/** Of a part's JSON. A longer one is rarely said twice. */
const longestLength = 500;

/** Keeps one copy of what the nodes of a job all report alike, which is a fifth of a large server's heap otherwise. */
export class CommonParts {
  readonly #byText = new Map<string, unknown>();

  /** Gives an equal report. */
  shareIn(report: AllocationReport): AllocationReport {
    const { digests, verdict, checks, tasks, services } = report;
    return {
      ...report,
      digests: this.#share(digests),
      ...(verdict && { verdict: this.#share(verdict) }),
      checks: this.#share(checks),
      tasks: tasks.map((task) => ({
        ...task,
        events: task.events.map((event) => ({ ...event, message: this.#share(event.message) })),
      })),
      ...(services && {
        services: services.map((each) => ({ ...each, tags: this.#share(each.tags), meta: this.#share(each.meta) })),
      }),
    };
  }

  #share<Part extends string | object>(part: Part): Part {
    const text = JSON.stringify(part);
    if (text.length > longestLength) return part;
    const known = this.#byText.get(text);
    if (known !== undefined) return known as Part;
    if (this.#byText.size === mostCommonParts) this.#byText.clear();
    this.#byText.set(text, part);
    return part;
  }
}
