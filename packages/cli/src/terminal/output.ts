import { styleText } from 'node:util';
import { systemCodeOf } from '@roost/shared/errors';

/** Text is made safe as it is written, so no caller can forget to. That is why colour is data and not escape codes. */
export type Line = Piece | readonly Piece[];
export type Piece = string | { readonly text: string; readonly style: Style };
export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Writes results, to stdout. */
export function print(lines: readonly Line[]): void {
  process.stdout.write(render(lines, process.stdout));
}

/** Writes progress and problems, to stderr. */
export function inform(lines: readonly Line[]): void {
  process.stderr.write(render(lines, process.stderr));
}

/** Writes JSON as Nomad does: indented by four, with the characters that Go escapes, and ours, as \uXXXX. */
export function printJson(value: unknown): void {
  const json = JSON.stringify(value, undefined, 4);
  const escaped = (character: string): string => (character === '\n' ? character : unicodeEscape(character));
  process.stdout.write(`${json.replace(/[<>&]/g, escaped).replace(unprintable, escaped)}\n`);
}

export function styled(style: Style, text: string): Piece {
  return { style, text };
}

export function piecesOf(line: Line): readonly Piece[] {
  return typeof line === 'string' || 'text' in line ? [line] : line;
}

export function textOf(piece: Piece): string {
  return typeof piece === 'string' ? piece : piece.text;
}

export function render(lines: readonly Line[], stream: { readonly isTTY?: boolean }): string {
  const hasColor = stream.isTTY && process.env.TERM !== 'dumb' && !colorSwitches.some((name) => process.env[name]);
  const renderPiece = (piece: Piece): string => {
    const safe = printable(textOf(piece));
    return hasColor && typeof piece !== 'string' ? styleText(piece.style, safe, { validateStream: false }) : safe;
  };
  return lines.map((line) => `${piecesOf(line).map(renderPiece).join('').trimEnd()}\n`).join('');
}

const colorSwitches = ['NO_COLOR', 'NOMAD_CLI_NO_COLOR'];

export function disableColor(): void {
  process.env.NO_COLOR = '1';
}

/** Control characters, line separators, and the marks that reorder text. */
const unprintable = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const shortEscapes: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** Spells out whatever could move the cursor, forge a line or command the terminal. */
export function printable(text: string): string {
  return text.replace(unprintable, (character) => shortEscapes[character] ?? unicodeEscape(character));
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** For a daemon, whose output may be a file on the very disk that is full. */
export function tolerateLostOutput(): void {
  process.stdout.removeAllListeners('error').on('error', () => {});
}

/** A reader that has seen enough, as in `roost … | head`, is no error, and must not change the exit code. */
export function tolerateBrokenPipes(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    if (systemCodeOf(error) === 'EPIPE') return;
    inform([`Error: Cannot write the output: ${error.message}.`]);
    process.exit(1);
  });
}
