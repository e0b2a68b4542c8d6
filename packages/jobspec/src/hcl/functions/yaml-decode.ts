import { RoostError } from '@roost/shared/errors';
import { yamlDocuments } from '@roost/shared/yaml-documents';
import { isAlias, isMap, isScalar, isSeq, type Scalar, type YAMLMap } from 'yaml';
import { maxDepth, maxYamlTokens } from '../limits.ts';
import { parseNumber } from '../number.ts';
import type { Budget } from '../scope.ts';
import {
  asEntries,
  asString,
  boolValue,
  isSequence,
  nullValue,
  numberValue,
  objectValue,
  stringValue,
  tupleValue,
  type Value,
} from '../value.ts';
import { checkDepth } from './json.ts';
import { formatTimestamp, parseTimestamp } from './timestamp.ts';

interface Decoding {
  /** An alias shares its anchor's value, whose size still counts each time, so a chain of them cannot grow unseen. */
  readonly anchors: Map<string, Value>;
  readonly budget: Budget;
}

export function decodeYaml(text: string, budget: Budget): Value {
  budget.charge(100 + text.length);
  // Nomad reads scalars by neither YAML 1.1 nor 1.2, so the parser leaves them all as text.
  const refuse = (excess: string, hint: string): Error => new RoostError('too-large', `The YAML ${excess}.`, { hint });
  const tally = { tokens: 0 };
  const bounds = { nesting: maxDepth, tokens: maxYamlTokens, tally, refuse };
  const [document, another] = yamlDocuments(text, { schema: 'failsafe' }, bounds);
  budget.charge(10 * tally.tokens);
  if (!document || another) throw new RoostError('invalid', 'The YAML must hold exactly one document.');
  const [error] = document.errors;
  if (error) {
    const line = text.slice(0, error.pos[0]).split('\n').length;
    // The parser's own message may quote the text, which may be a secret.
    throw new RoostError(
      'invalid',
      `Line ${line} of the YAML is not valid: ${error.code.toLowerCase().replaceAll('_', ' ')}.`,
    );
  }
  return decodeNode(document.contents, { anchors: new Map(), budget }, 0);
}

function decodeNode(node: unknown, decoding: Decoding, depth: number): Value {
  if (isAlias(node)) {
    const target = decoding.anchors.get(node.source);
    if (!target) throw new RoostError('invalid', 'An alias in the YAML comes before the end of its anchor.');
    return target;
  }
  if (!isScalar(node) && !isSeq(node) && !isMap(node)) return nullValue;
  checkDepth(depth);
  if (node.tag && !/^(!|tag:yaml\.org,2002:(str|int|float|bool|null|binary|timestamp|seq|map|merge))$/.test(node.tag)) {
    throw new RoostError('invalid', 'The YAML has a tag that is not one of the standard ones.');
  }
  let value: Value;
  if (isScalar(node)) value = decodeScalar(node);
  else if (isMap(node)) value = decodeMap(node, decoding, depth);
  else value = tupleValue(node.items.map((item) => decodeNode(item, decoding, depth + 1)));
  if (node.anchor) decoding.anchors.set(node.anchor, value);
  return value;
}

function decodeMap(map: YAMLMap, decoding: Decoding, depth: number): Value {
  const entries = map.items.flatMap((pair): [string, Value][] => {
    const key = asString(decodeNode(pair.key, decoding, depth + 1));
    const value = decodeNode(pair.value, decoding, depth + 1);
    if (key !== '<<' || !isScalar(pair.key) || pair.key.type !== 'PLAIN') return [[key, value]];
    return (isSequence(value) ? value.items.toReversed() : [value]).flatMap((merged) => {
      decoding.budget.charge(1 + asEntries(merged).size);
      return [...asEntries(merged)];
    });
  });
  return objectValue(entries);
}

function decodeScalar({ source = '', type, tag = '' }: Scalar): Value {
  if (type !== 'PLAIN' || /(str|binary|!)$/.test(tag)) return stringValue(source);
  if (/^(|~|null|Null|NULL)$/.test(source)) return nullValue;
  if (/^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/.test(source)) return boolValue(true);
  if (/^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/.test(source)) return boolValue(false);
  if (/^[-+]?\.(inf|Inf|INF|nan|NaN|NAN)$/.test(source))
    throw new RoostError('invalid', 'A number in the YAML is not finite.');
  if (/^0(x[\da-fA-F]{1,64}|o[0-7]{1,64})$/.test(source)) return numberValue(BigInt(source));
  return parseNumber(source) ?? stringValue(normalTimestamp(source) ?? source);
}

/** Dates such as `2001-1-2` and `2001-12-14 21:59:43` come out in RFC 3339. */
function normalTimestamp(text: string): string | undefined {
  const match = /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt ](\d\d?):(\d\d?):(\d\d?)(?:\.\d+)?(Z|[+-]\d\d:\d\d)?)?$/.exec(text);
  if (!match) return undefined;
  const [year, month, day, hour, minute, second] = match.slice(1, 7).map((part = '0') => part.padStart(2, '0'));
  const timestamp = parseTimestamp(`${year}-${month}-${day}T${hour}:${minute}:${second}${match[7] ?? 'Z'}`);
  return timestamp && formatTimestamp(timestamp);
}
