import { yamlDocuments } from '@roost/shared/yaml-documents';
import { isAlias, isMap, isScalar, type ParsedNode, type YAMLError, type YAMLMap } from 'yaml';
import type { Range, Source } from '../hcl/place.ts';
import { pasteHintFor } from '../kubernetes/findings.ts';
import { resolvePlain } from '../kubernetes/tree.ts';
import { quote } from '../quote.ts';
import { limits } from './limits.ts';
import type { Reading } from './reading.ts';
import { entriesOf, listValue, mapValue, textValue, type Value } from './value.ts';

/** The documents of a file. An alias shares its anchor's value, so whoever walks the result must count as it goes. */
export function parseYamlFile(source: Source, reading: Reading): Value[] {
  checkLimits(source, reading);
  const options = { schema: 'failsafe', resolveKnownTags: false };
  const refuse = (excess: string, hint: string, start: number): Error =>
    reading.refusal({ source, start, end: start }, `This file ${excess}.`, hint, 'too-large');
  const bounds = { ...limits, tally: reading.tally, refuse };
  return [...yamlDocuments(source.text, options, bounds)].flatMap(({ contents, errors: [error] }) => {
    if (error) throw syntaxError(source, error, reading);
    const root = contents && convert(contents, { source, reading, anchors: new Map() });
    if (!root || root.kind === 'null') return [];
    if (root.kind === 'map') return [root];
    throw reading.refusal(root.at, 'A Compose file must be a map.', 'Start it with "services:".');
  });
}

function checkLimits(source: Source, reading: Reading): void {
  const { documents } = reading;
  const sizeBytes = documents.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  if (documents.length > limits.yamlFiles || sizeBytes > limits.yamlBytes) {
    const message = `A project may have ${limits.yamlFiles} YAML files, of ${limits.yamlBytes / 2 ** 20} MiB together.`;
    throw reading.refusal({ source, start: 0, end: 0 }, message, 'Split it into several projects.', 'too-large');
  }
}

function syntaxError(source: Source, { code, message, pos: [start, end] }: YAMLError, reading: Reading): Error {
  const line = source.text.slice(source.text.lastIndexOf('\n', start) + 1, end + 80);
  const hint =
    code === 'TAB_AS_INDENT'
      ? 'YAML is indented with spaces, never with tabs.'
      : (pasteHintFor(line) ?? 'Check the indentation, and quote a value that holds ": " or " #".');
  return reading.refusal({ source, start, end }, `This is not valid YAML: ${message.slice(0, 200)}.`, hint);
}

interface Scope {
  readonly source: Source;
  readonly reading: Reading;
  readonly anchors: Map<string, Value>;
}

function rangeOf({ range: [start, end] }: ParsedNode, { source }: Scope): Range {
  return { source, start, end };
}

function convert(node: ParsedNode, scope: Scope): Value {
  const at = rangeOf(node, scope);
  if (isAlias(node)) {
    const anchored = scope.anchors.get(node.source);
    if (anchored) return anchored;
    const hint = 'Define it earlier in this file, or quote a value that starts with *.';
    throw scope.reading.refusal(at, `There is no anchor ${quote(node.source)}.`, hint);
  }
  const tag = node.tag?.replace('tag:yaml.org,2002:', '!!');
  if (tag && !/^!(|reset|override|!(str|int|float|bool|null|map|seq))$/.test(tag)) {
    const hint = 'Compose has !reset and !override. Quote a value that starts with !.';
    throw scope.reading.refusal(at, 'This value has a YAML tag that Compose does not know.', hint);
  }
  let value: Value;
  if (isScalar(node)) {
    value = node.type === 'PLAIN' && tag !== '!!str' ? plainValue(at, node.source) : textValue(at, node.source);
  } else if (isMap(node)) value = mapValue(at, convertEntries(node, scope));
  else
    value = listValue(
      at,
      node.items.map((item) => convert(item, scope)),
    );
  if (tag === '!reset' || tag === '!override') value = { ...value, tag: tag === '!reset' ? 'reset' : 'override' };
  if (node.anchor) scope.anchors.set(node.anchor, value);
  return value;
}

function convertEntries(node: YAMLMap.Parsed, scope: Scope): Map<string, Value> {
  const { reading } = scope;
  const own = new Map<string, Value>();
  const inherited = new Map<string, Value>();
  for (const pair of node.items) {
    const at = rangeOf(pair.key, scope);
    const key = convert(pair.key, scope);
    const name = isScalar(pair.key) ? pair.key.source : key.kind === 'text' ? key.text : undefined;
    if (name === undefined) throw reading.refusal(at, 'A key must be text.', 'Quote a value that holds {{ }}.');
    const value: Value = pair.value ? { ...convert(pair.value, scope), at } : { at, kind: 'null' };
    if (own.has(name)) throw reading.refusal(at, `${quote(name)} is given twice.`, 'Remove one of the two.');
    if (name !== '<<') own.set(name, value);
    else {
      for (const merged of value.kind === 'list' ? value.items : [value]) {
        if (merged.kind !== 'map') throw reading.refusal(at, 'Only maps can be merged with <<.');
        reading.grow(at, 16 * merged.entries.size);
        for (const [other, part] of entriesOf(merged)) if (!inherited.has(other)) inherited.set(other, part);
      }
    }
  }
  return new Map([...inherited, ...own]);
}

/** Compose reads a number and prints it again, so 1.10 reaches a container as 1.1, and 010 as 8. */
function plainValue(at: Range, written: string): Value {
  const value = resolvePlain(written);
  if (value === null) return { at, kind: 'null' };
  if (typeof value !== 'number') return textValue(at, /^(True|TRUE|False|FALSE)$/.test(written) ? `${value}` : written);
  const digits = written.replaceAll('_', '').replace(/^\+/, '');
  const isInteger = !/^-?[\d.]*[.e]/i.test(digits) && Math.abs(value) < 2 ** 64;
  const text = !isInteger ? formatFloat(value) : /^-?[1-9]\d*$/.test(digits) ? digits : String(value);
  return { at, kind: 'text', text, isNumber: true };
}

function formatFloat(value: number): string {
  const scientific = value.toExponential();
  const exponent = Number(scientific.split('e')[1]);
  return exponent >= -4 && exponent < 6 ? String(value) : scientific.replace(/(?<=e[-+])\d$/, '0$&');
}
