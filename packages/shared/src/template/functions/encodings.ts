import { createHash, createHmac } from 'node:crypto';
import { parse, stringify } from 'yaml';
import { bytesOf, textOf } from '../bytes.ts';
import type { Context, Library, TemplateFunction } from '../context.ts';
import { checkTextLength, Fault, limits } from '../template-error.ts';
import { checkWeight, Dictionary, isList, isStruct, unwrapped, type Value } from '../value.ts';
import { any, dictionary, fixed, text } from './define.ts';

const base64Encode = fixed([text], (subject) => bytesOf(subject).toString('base64'));
const base64Decode = fixed([text], (subject) => fromBase64(subject, /^[A-Za-z\d+/]*={0,2}$/));
const toJSON = fixed([any], (value) => htmlSafe(toJson(value, '')));
const toJSONPretty = fixed([any], (value) => htmlSafe(toJson(value, '  ')));
const toUnescapedJSON = fixed([any], (value) => toJson(value, ''));
const parseJSON = fixed([text], (subject) => decoded('JSON', subject, () => JSON.parse(subject)));

export const encodingFunctions: Library = {
  base64Encode,
  base64Decode,
  base64URLEncode: fixed([text], (subject) =>
    bytesOf(subject).toString('base64').replaceAll('+', '-').replaceAll('/', '_'),
  ),
  base64URLDecode: fixed([text], (subject) => fromBase64(subject, /^[\w-]*={0,2}$/)),
  md5sum: digest('md5'),
  sha256Hex: digest('sha256'),
  hmacSHA256Hex: fixed([text, text], (message, key) =>
    createHmac('sha256', bytesOf(key)).update(bytesOf(message)).digest('hex'),
  ),
  toJSON,
  toJSONPretty,
  toUnescapedJSON,
  toUnescapedJSONPretty: fixed([any], (value) => toJson(value, '  ')),
  toYAML: fixed([any], toYaml),
  toTOML: fixed([dictionary], (table) => {
    checkWeight(table);
    return tomlTable(table, []).join('\n').trim();
  }),
  parseJSON,
  parseYAML: fixed([text], (subject, context) => {
    context.charge(subject.length * 4);
    const options = { version: '1.1', intAsBigInt: true, uniqueKeys: false, logLevel: 'error' } as const;
    return decoded('YAML', subject, () => parse(subject, options));
  }),
  sprig_b64enc: base64Encode,
  sprig_b64dec: base64Decode,
  sprig_sha1sum: digest('sha1'),
  sprig_sha256sum: digest('sha256'),
  sprig_sha512sum: digest('sha512'),
  sprig_toJson: toJSON,
  sprig_toPrettyJson: toJSONPretty,
  sprig_toRawJson: toUnescapedJSON,
  sprig_fromJson: parseJSON,
};

function digest(algorithm: string): TemplateFunction {
  return fixed([text], (subject) => createHash(algorithm).update(bytesOf(subject)).digest('hex'));
}

function fromBase64(subject: string, alphabet: RegExp): string {
  const bare = subject.replace(/[\r\n]/g, '');
  if (bare.length % 4 !== 0 || !alphabet.test(bare)) throw new Fault('the text is not base64');
  return textOf(Buffer.from(bare, 'base64'));
}

function decoded(language: string, subject: string, decode: () => unknown): Value {
  if (subject === '') return new Dictionary();
  let data: unknown;
  try {
    data = decode();
  } catch {
    // The parser's message quotes the text.
    throw new Fault(`the text is not valid ${language}`);
  }
  return fromData(data, 0);
}

function fromData(data: unknown, depth: number): Value {
  if (depth > limits.nesting) throw new Fault(`the text is nested more than ${limits.nesting} deep`);
  if (Array.isArray(data)) return data.map((element) => fromData(element, depth + 1));
  if (data instanceof Date) return data.toISOString().replace(/T00:00:00\.000Z|\.000(?=Z)/, '');
  if (typeof data !== 'object' || data === null) return (data ?? null) as Value;
  return new Dictionary(Object.entries(data).map(([key, value]) => [key, fromData(value, depth + 1)]));
}

/** A map's sorted entries or a struct's fields, and nothing for any other value. */
function membersOf(value: Value): [string, Value][] | undefined {
  if (value instanceof Dictionary) return value.sorted();
  return isStruct(value) && value.text === undefined ? Object.entries(value.fields) : undefined;
}

function toJson(whole: Value, indent: string): string {
  checkWeight(whole);
  const write = (value: Value, margin: string): string => {
    const inner = margin + indent;
    const wrap = (open: string, parts: readonly string[], close: string): string => {
      const body = parts.length === 0 ? '' : inner + parts.join(`,${inner}`) + margin;
      checkTextLength(body.length);
      return open + body + close;
    };
    if (isList(value))
      return wrap(
        '[',
        value.map((element) => write(element, inner)),
        ']',
      );
    const members = membersOf(value)?.map(
      ([key, member]) => `${JSON.stringify(key)}:${indent && ' '}${write(member, inner)}`,
    );
    if (members) return wrap('{', members, '}');
    return typeof value === 'bigint' ? String(value) : JSON.stringify(unwrapped(value));
  };
  return write(whole, indent && '\n');
}

function htmlSafe(json: string): string {
  return json.replace(/[<>&\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** As Go's YAML 1.1 writer does: "yes" is quoted, a list is not indented under its key, and fields are lower case. */
function toYaml(whole: Value, context: Context): string {
  checkWeight(whole);
  const plain = (value: Value): unknown => {
    context.charge(20);
    if (isList(value)) return value.map(plain);
    const members = membersOf(value);
    if (!members) return unwrapped(value);
    return new Map(members.map(([key, member]) => [isStruct(value) ? key.toLowerCase() : key, plain(member)]));
  };
  return stringify(plain(whole), { compat: 'yaml-1.1', indentSeq: false, lineWidth: 0 }).trim();
}

function tomlTable(table: Value, path: readonly string[]): string[] {
  const margin = '  '.repeat(path.length);
  const [values, tables]: [string[], string[]] = [[], []];
  for (const [name, member] of membersOf(table) ?? []) {
    const inner = [...path, tomlKey(name)];
    if (membersOf(member)) {
      tables.push(...(path.length === 0 ? [''] : []), `${margin}[${inner.join('.')}]`, ...tomlTable(member, inner));
    } else if (isList(member) && member.length > 0 && member.every(membersOf)) {
      for (const element of member) tables.push('', `${margin}[[${inner.join('.')}]]`, ...tomlTable(element, inner));
    } else if (member !== null) values.push(`${margin}${tomlKey(name)} = ${tomlValue(member)}`);
  }
  return [...values, ...tables];
}

function tomlKey(name: string): string {
  return /^[\w-]+$/.test(name) ? name : JSON.stringify(name);
}

function tomlValue(value: Value): string {
  if (value === null) throw new Fault('TOML has no way to write nil in a list');
  if (isList(value)) return `[${value.map(tomlValue).join(', ')}]`;
  const members = membersOf(value)?.map(([key, member]) => `${tomlKey(key)} = ${tomlValue(member)}`);
  if (members) return `{${members.join(', ')}}`;
  return typeof value === 'number' && Number.isInteger(value) ? value.toFixed(1) : toJson(value, '');
}
