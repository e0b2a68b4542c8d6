import type { Budget } from '../scope.ts';
import { asString, checkSize, isMapping, isSequence, type Mapping, type Value } from '../value.ts';

/**
 * Writes byte for byte what Nomad does, since the text ends up in tasks: every string quoted or in a literal block,
 * lists not indented under their key, and long lines folded. The yaml package folds and quotes differently.
 */
export function encodeYaml(value: Value, budget: Budget): string {
  const text = encodeNode(value, 0, 0, budget);
  const isBare = value.kind === 'null' || value.kind === 'number' || value.kind === 'bool';
  return endLine(text) + (isBare ? '...\n' : '');
}

const foldColumn = 80;
const maxSimpleKeyBytes = 128;

/** The text starts at `column`, and its further lines at `indent`. */
function encodeNode(value: Value, indent: number, column: number, budget: Budget): string {
  budget.charge(1);
  if (value.kind === 'null') return 'null';
  if (value.kind === 'string') return encodeString(value.value, Math.max(2, indent), column, budget);
  if (isMapping(value)) return value.entries.size === 0 ? '{}' : encodeMapping(value, indent, budget);
  if (!isSequence(value)) return asString(value);
  if (value.items.length === 0) return '[]';
  return joinLines(
    value.items.map((item) => marked('-', item, indent, budget)),
    indent,
    budget,
  );
}

function encodeMapping({ entries }: Mapping, indent: number, budget: Budget): string {
  const lines = [...entries].flatMap(([key, value]) => {
    if (/[\r\n\x85\u2028\u2029]/.test(key) || Buffer.byteLength(key) > maxSimpleKeyBytes) {
      return [marked('?', { kind: 'string', value: key }, indent, budget), marked(':', value, indent, budget)];
    }
    const label = `"${Array.from(key, escapeCharacter).join('')}":`;
    const inner = isSequence(value) ? indent : indent + 2;
    const isBlock = isSequence(value) ? value.items.length > 0 : isMapping(value) && value.entries.size > 0;
    const gap = isBlock ? `\n${' '.repeat(inner)}` : ' ';
    return label + gap + encodeNode(value, inner, indent + label.length + 1, budget);
  });
  return joinLines(lines, indent, budget);
}

function marked(mark: string, value: Value, indent: number, budget: Budget): string {
  return `${mark} ${encodeNode(value, indent + 2, indent + 2, budget)}`;
}

function joinLines(lines: readonly string[], indent: number, budget: Budget): string {
  const size = lines.reduce((total, line) => total + indent + line.length, 0);
  checkSize(size);
  budget.chargeSize(size);
  return lines.map(endLine).join(' '.repeat(indent));
}

function endLine(text: string): string {
  return text.endsWith('\n') ? text : `${text}\n`;
}

const unprintable = /[^\n -~\xA0-\uD7FF\uE000-\uFFFD]|[\uFEFF\u2028\u2029]/u;

function encodeString(text: string, indent: number, column: number, budget: Budget): string {
  budget.charge((text.length * (indent + 8)) / 32);
  const fitsBlock = text.includes('\n') && !unprintable.test(text) && !/ (\n|$)/.test(text);
  if (!fitsBlock) return quoteAndFold(text, indent, column);
  const indentHint = /^[ \n]/.test(text) ? '2' : '';
  const keepHint = text === '\n' || text.endsWith('\n\n') ? '+' : '';
  const lines = text.split('\n').map((line) => line && ' '.repeat(indent) + line);
  return `|${indentHint}${text.endsWith('\n') ? keepHint : '-'}\n${lines.join('\n')}`;
}

function quoteAndFold(text: string, indent: number, startColumn: number): string {
  const characters = [...text];
  let column = startColumn + 1;
  const pieces = characters.map((character, index) => {
    const isInner = index > 0 && index < characters.length - 1;
    if (character === ' ' && column > foldColumn && isInner && characters[index - 1] !== ' ') {
      // A reader would drop a space at the start of a line.
      const guard = characters[index + 1] === ' ' ? '\\' : '';
      column = indent + guard.length;
      return `\n${' '.repeat(indent)}${guard}`;
    }
    const escaped = escapeCharacter(character);
    column += escaped.length;
    return escaped;
  });
  return `"${pieces.join('')}"`;
}

const escapedCharacters = '\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029';
const escapeLetters = '0abtnvfre"\\NLP';

function escapeCharacter(character: string): string {
  const letter = escapeLetters[escapedCharacters.indexOf(character)];
  if (letter) return `\\${letter}`;
  if (!unprintable.test(character)) return character;
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  if (hex.length <= 2) return `\\x${hex.padStart(2, '0')}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, '0')}` : `\\U${hex.padStart(8, '0')}`;
}
