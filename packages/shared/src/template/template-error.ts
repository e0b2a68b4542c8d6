import { type ErrorCode, RoostError } from '../errors.ts';

/** A template that cannot be parsed or rendered. It never quotes a value, which may be a secret. */
export class TemplateError extends RoostError {
  /** Counts from 1, within the template's own text. */
  readonly line: number;
  /** The message without its line. */
  readonly reason: string;

  constructor(line: number, reason: string, hint?: string, code: ErrorCode = 'invalid') {
    super(code, `line ${line}: ${reason}`, { hint });
    this.line = line;
    this.reason = reason;
  }
}

/** Thrown where the line is not known. The executor adds it. */
export class Fault extends Error {}

/** docs/limits.md states these. */
export const limits = {
  sourceLength: 1024 * 1024,
  /** Pieces of text, and the words and marks of actions. */
  tokens: 50_000,
  /** Of a text that `parseYAML` reads. */
  yamlTokens: 25_000,
  /** Of a text that `parseJSON` or `parseYAML` reads. */
  jsonValues: 50_000,
  /** Of all the values that are in use at one moment, as `Holdings` counts them. */
  heldSize: 16 * 1024 * 1024,
  /** Of the output, and of any one text on the way to it. */
  textLength: 4 * 1024 * 1024,
  listLength: 100_000,
  nesting: 100,
  /** One for each action, turn of a loop and element handled, and one for each 64 characters. */
  steps: 2_000_000,
  /** The backstop for work that steps count too cheaply, such as a regular expression. */
  timeMs: 2000,
} as const;

export function checkTextLength(length: number): void {
  if (length > limits.textLength)
    throw new Fault('the text would be longer than 4 MiB: fetch so large a file as an artifact');
}

export function checkListLength(length: number): void {
  if (length > limits.listLength) throw new Fault(`the list would have more than ${limits.listLength} elements`);
}
