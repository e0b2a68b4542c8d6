import type { Json, JsonObject } from '@roost/shared/data';
import { unicodeEscapeOf } from '@roost/shared/go-text';

/** A block to be written. Its values are plain data, never expressions. */
export interface WrittenBlock {
  readonly type: string;
  readonly label?: string;
  readonly attributes: readonly WrittenAttribute[];
  readonly blocks: readonly WrittenBlock[];
}

export type WrittenAttribute = readonly [name: string, value: Json];

/** HCL that evaluates to the same values. Nothing in it but tabs and line breaks is special to a terminal. */
export function writeHcl(block: WrittenBlock): string {
  return `${writeBlock(block, '')}\n`;
}

export function isName(text: string): boolean {
  return /^[A-Za-z_][\w-]{0,200}$/.test(text);
}

const step = '  ';
const lineWidth = 100;

function writeBlock({ type, label, attributes, blocks }: WrittenBlock, indent: string): string {
  const head = `${indent}${type}${label === undefined ? '' : ` "${escapeText(label)}"`}`;
  const inner = indent + step;
  const parts = [writeAttributes(attributes, inner), ...blocks.map((block) => writeBlock(block, inner))];
  const body = parts.filter((part) => part !== '').join('\n\n');
  return body === '' ? `${head} {}` : `${head} {\n${body}\n${indent}}`;
}

/** The "=" signs line up in each run of values that take one line. */
function writeAttributes(attributes: readonly WrittenAttribute[], indent: string): string {
  const runs: { name: string; text: string }[][] = [];
  let isRunOpen = false;
  for (const [name, value] of attributes) {
    const text = writeValue(value, indent, indent.length + name.length);
    const isOneLine = !text.includes('\n');
    if (!isRunOpen || !isOneLine) runs.push([]);
    runs.at(-1)?.push({ name, text });
    isRunOpen = isOneLine;
  }
  const writeRun = (run: (typeof runs)[number]): string => {
    const width = Math.max(...run.map(({ name }) => name.length));
    return run.map(({ name, text }) => `${indent}${name.padEnd(width)} = ${text}`).join('\n');
  };
  return runs.map(writeRun).join('\n\n');
}

function writeValue(value: Json, indent: string, column: number): string {
  if (typeof value === 'string') return writeHeredoc(value, indent) ?? writeQuoted(value);
  if (typeof value !== 'object' || value === null) return String(value);
  return Array.isArray(value) ? writeList(value, indent, column) : writeObject(value as JsonObject, indent);
}

function writeList(items: readonly Json[], indent: string, column: number): string {
  const inner = indent + step;
  const texts = items.map((item) => writeValue(item, inner, inner.length));
  const oneLine = `[${texts.join(', ')}]`;
  if (!oneLine.includes('\n') && (texts.length < 2 || column + oneLine.length <= lineWidth)) return oneLine;
  // A heredoc's marker has its line to itself.
  const commaAfter = (text: string, index: number): string =>
    text.startsWith('<<') ? (index < texts.length - 1 ? `\n${inner},` : '') : ',';
  return `[\n${texts.map((text, index) => `${inner}${text}${commaAfter(text, index)}\n`).join('')}${indent}]`;
}

function writeObject(object: JsonObject, indent: string): string {
  const keys = Object.keys(object);
  if (keys.length === 0) return '{}';
  const isBare = keys.every((key) => isName(key) && !['for', 'null', 'true', 'false'].includes(key));
  const entries = keys.map((key): WrittenAttribute => [isBare ? key : `"${escapeText(key)}"`, object[key] ?? null]);
  return `{\n${writeAttributes(entries, indent + step)}\n${indent}}`;
}

const unprintable = /[\p{Cc}\u2028-\u202e\u2066-\u2069\ufeff]/gu;
const shortEscapes: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** A name such as ${attr.kernel.name} evaluates to its own text, so it is written as people write it. */
const runtimeName = /(?<![$%])(\$\{(?:NOMAD_\w+|(?:attr|meta|node)(?:\.[A-Za-z_]\w*)+)\})/;

function writeQuoted(text: string): string {
  const parts = text.split(runtimeName).map((part, index) => (index % 2 === 1 ? part : escapeText(part)));
  return `"${parts.join('')}"`;
}

function escapeText(text: string): string {
  const spell = (character: string): string => shortEscapes[character] ?? unicodeEscapeOf(character);
  return escapeTags(text.replace(/["\\]/g, '\\$&').replace(unprintable, spell));
}

function escapeTags(text: string): string {
  return text.replace(/([$%])\{/g, '$1$1{');
}

/** Nothing for text that a heredoc cannot hold exactly, or that has only one line. */
function writeHeredoc(text: string, indent: string): string | undefined {
  if (!text.trim().includes('\n') || text.replace(/[\t\n]/g, '').search(unprintable) >= 0) return undefined;
  const lines = escapeTags(text).replace(/\n$/, '').split('\n');
  const taken = new Set(lines.map((line) => line.trim()));
  let marker = 'EOT';
  for (let number = 2; taken.has(marker); number++) marker = `EOT${number}`;
  // "<<-" removes the indent that all lines share, which must be only ours. It leaves blank lines alone.
  const isIndented = lines.some((line) => /^\S/.test(line));
  const body = lines.map((line) => (isIndented && line.trim() !== '' ? indent + step + line : line));
  const heredoc = [`<<${isIndented ? '-' : ''}${marker}`, ...body, indent + marker].join('\n');
  return text.endsWith('\n') ? heredoc : `chomp(${heredoc}\n${indent})`;
}
