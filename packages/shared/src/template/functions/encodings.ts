import { createHash, createHmac } from 'node:crypto';
import { stringify } from 'yaml';
import { unicodeEscapeOf } from '../../go-text.ts';
import { shapeOfJson } from '../../json-shape.ts';
import { yamlDocuments } from '../../yaml-documents.ts';
import { bytesOf, textOf } from '../bytes.ts';
import type { Context, Library, TemplateFunction } from '../context.ts';
import { replaceEach } from '../replace-each.ts';
import { checkTextLength, Fault, limits } from '../template-error.ts';
import { checkWeight, Dictionary, isList, isStruct, unwrapped, type Value } from '../value.ts';
import { any, dictionary, fixed, text } from './define.ts';

const base64Encode = fixed([text], (subject) => bytesOf(subject).toString('base64'));
const base64Decode = fixed([text], (subject) => fromBase64(subject, /^[A-Za-z\d+/]*={0,2}$/));
const toJSON = fixed([any], (value) => htmlSafe(toJson(value, '')));
const toJSONPretty = fixed([any], (value) => htmlSafe(toJson(value, '  ')));
const toUnescapedJSON = fixed([any], (value) => toJson(value, ''));
const parseJSON = fixed([text], (subject, context) => {
  const { values } = shapeOfJson(subject);
  if (values > limits.jsonValues) throw new Fault(`the text has more than ${limits.jsonValues} values`);
  return decoded('JSON', subject, context, () => JSON.parse(subject));
});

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
    const lines = new Lines();
    writeTomlTable(table, [], lines);
    return lines.all.join('\n').trim();
  }),
  parseJSON,
  parseYAML: fixed([text], (subject, context) => {
    context.charge(subject.length * 4);
    return decoded('YAML', subject, context, () => parseYaml(subject));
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

function parseYaml(subject: string): unknown {
  const refuse = (excess: string): Error => new Fault(`the text ${excess}`);
  const bounds = { nesting: limits.nesting, tokens: limits.yamlTokens, refuse };
  const [document, another] = yamlDocuments(subject, { version: '1.1', intAsBigInt: true, logLevel: 'error' }, bounds);
  if (another || document?.errors.length) throw new SyntaxError();
  return document?.toJS();
}

function decoded(language: string, subject: string, context: Context, decode: () => unknown): Value {
  if (subject === '') return new Dictionary();
  let data: unknown;
  try {
    data = decode();
  } catch (error) {
    if (error instanceof Fault) throw error;
    // The parser's message quotes the text.
    throw new Fault(`the text is not valid ${language}`);
  }
  let count = 0;
  // An alias is copied each time that it is used.
  return fromData(data, 0, () => {
    context.charge(4);
    if (++count > limits.jsonValues) throw new Fault(`the text has more than ${limits.jsonValues} values`);
  });
}

function fromData(data: unknown, depth: number, count: () => void): Value {
  count();
  if (depth > limits.nesting) throw new Fault(`the text is nested more than ${limits.nesting} deep`);
  if (Array.isArray(data)) return data.map((element) => fromData(element, depth + 1, count));
  if (data instanceof Date) return data.toISOString().replace(/T00:00:00\.000Z|\.000(?=Z)/, '');
  if (typeof data !== 'object' || data === null) return (data ?? null) as Value;
  return new Dictionary(Object.entries(data).map(([key, value]) => [key, fromData(value, depth + 1, count)]));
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
  return replaceEach(json, /[<>&\u2028\u2029]/g, unicodeEscapeOf);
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

/** Each heading repeats the names above it, so the text can be far longer than the value. */
class Lines {
  readonly all: string[] = [];
  #length = 0;

  add(line: string): void {
    this.#length += line.length + 1;
    checkTextLength(this.#length);
    this.all.push(line);
  }
}

function writeTomlTable(table: Value, path: readonly string[], lines: Lines): void {
  const margin = '  '.repeat(path.length);
  const members = membersOf(table) ?? [];
  const isTables = (value: Value): value is readonly Value[] =>
    isList(value) && value.length > 0 && value.every(membersOf);
  for (const [name, member] of members) {
    if (member !== null && !membersOf(member) && !isTables(member))
      lines.add(`${margin}${tomlKey(name)} = ${tomlValue(member)}`);
  }
  for (const [name, member] of members) {
    const inner = [...path, tomlKey(name)];
    if (membersOf(member)) {
      if (path.length === 0) lines.add('');
      lines.add(`${margin}[${inner.join('.')}]`);
      writeTomlTable(member, inner, lines);
    }
    for (const element of isTables(member) ? member : []) {
      lines.add('');
      lines.add(`${margin}[[${inner.join('.')}]]`);
      writeTomlTable(element, inner, lines);
    }
  }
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
