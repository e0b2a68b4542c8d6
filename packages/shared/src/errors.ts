/** Bad input, or a request that cannot be met. The API and the CLI each render it in one spot. */
export class RoostError extends Error {
  readonly code: ErrorCode;
  readonly place: Place | undefined;
  /** What to do next, as a sentence. */
  readonly hint: string | undefined;
  /** Further problems in the same input, so that one run shows them all. */
  readonly others: readonly Notice[];

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.name = 'RoostError';
    this.code = code;
    this.place = details.place;
    this.hint = details.hint;
    this.others = details.others ?? [];
  }
}

export type ErrorCode =
  'invalid' | 'unsupported' | 'too-large' | 'unauthenticated' | 'forbidden' | 'not-found' | 'conflict' | 'unavailable';

export interface ErrorDetails {
  readonly place?: Place;
  readonly hint?: string;
  readonly others?: readonly Notice[];
  readonly cause?: unknown;
}

/** A spot in a user's file. Lines and columns count from 1. */
export interface Place {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** How many characters to underline. */
  readonly length?: number;
  readonly sourceLine?: string;
}

/** Something that the user should know about their input. */
export interface Notice {
  readonly message: string;
  readonly place?: Place;
  readonly hint?: string;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of one of Node's system errors, such as ENOENT. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
