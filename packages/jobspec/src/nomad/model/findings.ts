import type { Json, JsonPath } from '@roost/shared/data';
import { type Notice, type Place, RoostError } from '@roost/shared/errors';
import type { KeptField } from '@roost/shared/job';
import { sortedByKey } from '@roost/shared/text-order';
import { limits } from './limits.ts';

/** A path starts in the job object, has keys as Nomad spells them, and in a text leads to a line. */
export type PlaceOf = (path: JsonPath) => Place | undefined;

export type ProblemCode = 'invalid' | 'unsupported' | 'too-large';
export interface Problem extends Notice {
  readonly code: ProblemCode;
}

/** Collects all there is to say about one job, so that a single run shows it. */
export class Findings {
  readonly #placeOf: PlaceOf | undefined;
  readonly #problems = new Map<string, Problem>();
  readonly #troubledPaths = new Set<string>();
  readonly #notices: Notice[] = [];
  readonly #kept = new Map<string, KeptField>();
  /** The regular expressions that have compiled, and what they weigh together. */
  readonly patterns = { sound: new Set<string>(), weight: 0 };

  constructor(placeOf: PlaceOf | undefined) {
    this.#placeOf = placeOf;
  }

  /** Only a value's first problem counts: the later ones would be about the stand-in that it was given. */
  addProblem(code: ProblemCode, path: JsonPath, message: string, hint?: string): void {
    const spot = JSON.stringify(path);
    if (this.#troubledPaths.has(spot)) return;
    this.#troubledPaths.add(spot);
    this.#problems.set(message, { code, ...this.#noticeAt(path, message, hint) });
    if (this.#problems.size >= limits.problems) this.throwProblems();
  }

  addNotice(path: JsonPath, message: string, hint?: string): void {
    if (this.#notices.length < limits.notices) this.#notices.push(this.#noticeAt(path, message, hint));
    else if (this.#notices.length === limits.notices) {
      this.#notices.push({ message: `Only the first ${limits.notices} notices about this job are shown.` });
    }
  }

  keep(path: JsonPath, value: Json): void {
    this.#kept.set(JSON.stringify(path), { path, value });
  }

  /** Mistakes come before missing features, and each kind in the order of the file. */
  problems(): Problem[] {
    const rank = (problem: Problem): number => Number(problem.code === 'unsupported');
    return [...this.#problems.values()].sort((a, b) => rank(a) - rank(b) || byLine(a, b));
  }

  throwProblems(): void {
    const [first, ...rest] = this.problems();
    if (!first) return;
    const others = rest.map(({ code: _, ...notice }) => notice);
    throw new RoostError(first.code, first.message, { place: first.place, hint: first.hint, others });
  }

  notices(): Notice[] {
    return this.#notices.toSorted(byLine);
  }

  /** Sorted, so that the order of a job's keys never makes a new version. */
  keptFields(): KeptField[] {
    return sortedByKey(this.#kept).map(([, field]) => field);
  }

  #noticeAt(path: JsonPath, message: string, hint: string | undefined): Notice {
    let place: Place | undefined;
    // A value that the file left out is shown at the block that lacks it.
    for (let length = path.length; length >= 0 && !place; length--) place = this.#placeOf?.(path.slice(0, length));
    return { message, ...(place && { place }), ...(hint !== undefined && { hint }) };
  }
}

function byLine(a: Notice, b: Notice): number {
  return (a.place?.line ?? 0) - (b.place?.line ?? 0);
}
