import { ownValue } from '@roost/shared/data';
import type { Range, Source } from '../hcl/place.ts';
import { interpolate, type Lookup } from './interpolate.ts';
import type { Reading } from './reading.ts';

/** Adds a file's variables to `found`. In a value, `outer` wins over what is there already. */
export function readEnvFile(source: Source, found: Map<string, string>, outer: Lookup, reading: Reading): void {
  const { text } = source;
  const scope = { lookup: (name: string) => outer(name) ?? found.get(name), reading, isPrivate: true };
  let position = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    if (match) position = pattern.lastIndex;
    return match;
  };
  while (position < text.length) {
    if (take(/\s+|#[^\n]*/y)) continue;
    const at: Range = { source, start: position, end: position };
    const [, name, separator] = take(/(?:export[ \t]+)?([\p{L}\p{N}_.[\]-]+)[ \t]*([=:]|(?=\n|$))[^\S\n]*/uy) ?? [];
    if (name === undefined) {
      throw reading.refusal(at, 'This line is not NAME=value.', 'A name has no spaces, and a comment starts with #.');
    }
    const mark = text[position];
    let value: string | undefined;
    if (!separator) value = outer(name);
    else if (mark === '"' || mark === "'") {
      const end = closingQuote(text, position);
      if (end === -1) throw reading.refusal(at, `The ${mark} that opens this value is never closed.`);
      const inner = text.slice(position + 1, end);
      position = end + 1;
      value = mark === "'" ? inner.replaceAll("\\'", "'") : interpolate(withoutEscapes(inner), at, scope);
    } else value = interpolate((take(/[^\n]*/y)?.[0].split(' #', 1)[0] ?? '').trimEnd(), at, scope);
    reading.grow(at, value?.length);
    if (value !== undefined) found.set(name, value);
  }
}

/** `format: raw`, which is `docker run --env-file`: quotes and dollar signs are part of the value. */
export function readRawEnvFile(source: Source, found: Map<string, string>, outer: Lookup): void {
  for (const line of source.text.split('\n')) {
    const [, name, written] = /^\s*([^#=\s][^=]*)(?:=(.*))?$/s.exec(line) ?? [];
    const value = name === undefined ? undefined : (written ?? outer(name));
    if (name !== undefined && value !== undefined) found.set(name, value);
  }
}

function closingQuote(text: string, opening: number): number {
  for (let at = opening + 1; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === text[opening]) return at;
  }
  return -1;
}

const escapes = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v', '"': '"', '\\': '\\', $: '$$' };

function withoutEscapes(text: string): string {
  return text.replace(/\\(.)/gs, (whole, letter: string) => ownValue(escapes, letter) ?? whole);
}
