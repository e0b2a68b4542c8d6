import { type Notice, type Place, RoostError } from '@roost/shared/errors';
import { placeOf, type Source } from '../hcl/place.ts';
import { limits } from './limits.ts';

export type ProblemCode = 'invalid' | 'unsupported' | 'too-large';

/** Where a document comes from. */
export interface Origin {
  readonly source: Source;
  /** Nothing that is said about it may then repeat its text. */
  readonly mayHoldSecrets: boolean;
}

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Collects all there is to say about a set of manifests, so that a single run shows it. */
export class Findings {
  readonly #problems: (Notice & { readonly code: ProblemCode })[] = [];
  readonly #notices: Notice[] = [];
  readonly #skipped: { readonly what: string; readonly place: Place }[] = [];
  readonly #files: readonly string[];

  constructor(files: readonly string[]) {
    this.#files = files;
  }

  addProblem(code: ProblemCode, problem: Notice): void {
    this.#problems.push({ code, ...problem });
    if (this.#problems.length >= limits.problems) this.throwProblems();
  }

  addNotice(notice: Notice): void {
    if (this.#notices.length <= limits.notices) this.#notices.push(notice);
  }

  /** What means nothing to Roost. All of it is named in one notice. */
  addSkipped(what: string, place: Place): void {
    this.#skipped.push({ what, place });
  }

  get hasSkipped(): boolean {
    return this.#skipped.length > 0;
  }

  throwProblems(): void {
    const [first, ...rest] = this.#inFileOrder(this.#problems);
    if (!first) return;
    const others = rest.map(({ code: _, ...notice }) => notice);
    throw new RoostError(first.code, first.message, { place: first.place, hint: first.hint, others });
  }

  notices(): Notice[] {
    const listed = this.#inFileOrder(this.#notices.slice(0, limits.notices));
    const isCut = listed.length < this.#notices.length;
    const cut = isCut ? [{ message: `Only the first ${limits.notices} notices are shown.` }] : [];
    return [...listed, ...cut, ...this.#skippedNotice()];
  }

  #skippedNotice(): Notice[] {
    if (!this.hasSkipped) return [];
    const places = new Map<string, Set<string>>();
    for (const { what, place } of this.#inFileOrder(this.#skipped).slice(0, limits.notices)) {
      places.set(what, (places.get(what) ?? new Set<string>()).add(`${place.file}:${place.line}`));
    }
    const named = [...places].map(([what, where]) => `${what} (${[...where].join(', ')})`);
    const more = this.#skipped.length > limits.notices ? [`and ${this.#skipped.length - limits.notices} more`] : [];
    return [{ message: `Skipped, since Roost has no use for them: ${[...named, ...more].join('; ')}.` }];
  }

  #inFileOrder<Found extends Pick<Notice, 'place'>>(found: readonly Found[]): Found[] {
    const rank = ({ place }: Found): number => this.#files.indexOf(place?.file ?? '');
    return found.toSorted((a, b) => rank(a) - rank(b) || (a.place?.line ?? 0) - (b.place?.line ?? 0));
  }
}

/** Minified JSON is one line, which every finding would otherwise carry whole. */
const maxQuotedLength = 4096;

export function placeIn({ source, mayHoldSecrets }: Origin, { start, end }: Span): Place {
  const place = placeOf({ source, start, end });
  const isQuoted = !mayHoldSecrets && (place.sourceLine?.length ?? 0) <= maxQuotedLength;
  return isQuoted ? place : { file: place.file, line: place.line, column: place.column };
}

/** Goes by the text, since a Secret is no less secret for being broken or having its kind misspelt. */
export function looksSecret(text: string): boolean {
  return /kind["']?\s{0,9}:\s{0,9}["']?secret|(?<![\w-])(string_?)?data["']?\s{0,9}:/i.test(text);
}

/** For what comes along when YAML is copied from a web page. */
export function pasteHintFor(text: string): string | undefined {
  if (text.startsWith('```')) return 'Remove the lines with ``` around the manifest.';
  return text.includes('\u00a0') ? 'There is a no-break space here. Replace it with a plain one.' : undefined;
}
