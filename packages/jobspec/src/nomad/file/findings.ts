import { type Notice, RoostError } from '@roost/shared/errors';
import { placeOf, type Range } from '../../hcl/place.ts';

const maxErrors = 20;
/** Counting repeats, since each costs a search for a suggestion. */
const maxRepeatedErrors = 200;
const maxNotices = 50;
/** A minified file is one line, which every finding would otherwise carry whole. */
const maxSourceLineLength = 4096;

/** Collects what is wrong with a file, so that one run shows it all. */
export class Findings {
  readonly #errors = new Map<string, Notice>();
  readonly #notices = new Map<string, Notice>();
  #errorCount = 0;
  #unlistedCount = 0;

  error(range: Range | undefined, message: string, hint?: string): void {
    this.#addError({ message, place: range && placeOf(range), hint });
  }

  notice(range: Range | undefined, message: string, hint?: string): void {
    const key = `${range?.source.file}:${range?.start}:${message}`;
    if (this.#notices.has(key)) return;
    if (this.#notices.size === maxNotices) this.#unlistedCount++;
    else this.#notices.set(key, { message, place: range && placeOf(range), hint });
  }

  /** Notes the bad input that `action` meets, and goes on. A limit that is passed ends the reading. */
  attempt<Result>(action: () => Result): Result | undefined {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof RoostError) || error.code === 'too-large' || error.others.length > 0) throw error;
      this.#addError({ message: error.message, place: error.place, hint: error.hint });
      return undefined;
    }
  }

  throwErrors(): void {
    const [first, ...others] = inFileOrder(this.#errors.values());
    if (first) throw new RoostError('invalid', first.message, { place: first.place, hint: first.hint, others });
  }

  notices(): Notice[] {
    const listed = inFileOrder(this.#notices.values());
    if (this.#unlistedCount === 0) return listed;
    return [...listed, { message: `${this.#unlistedCount} more notices follow once these are mended.` }];
  }

  #addError(error: Notice): void {
    // A dynamic block repeats its mistake once for each item.
    this.#errors.set(`${error.place?.file}:${error.place?.line}:${error.place?.column}:${error.message}`, error);
    if (this.#errors.size >= maxErrors || ++this.#errorCount >= maxRepeatedErrors) this.throwErrors();
  }
}

function inFileOrder(found: Iterable<Notice>): Notice[] {
  return [...found]
    .map(withoutLongLine)
    .sort(
      ({ place: a }, { place: b }) =>
        (a?.file ?? '').localeCompare(b?.file ?? '') ||
        (a?.line ?? 0) - (b?.line ?? 0) ||
        (a?.column ?? 0) - (b?.column ?? 0),
    );
}

function withoutLongLine(found: Notice): Notice {
  const { place } = found;
  const isLong = place?.sourceLine !== undefined && place.sourceLine.length > maxSourceLineLength;
  return isLong ? { ...found, place: { ...place, sourceLine: undefined } } : found;
}
