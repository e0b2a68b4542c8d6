import { RoostError } from '@roost/shared/errors';
import { yamlDocuments } from '@roost/shared/yaml-documents';
import { type Document, isAlias, isScalar, type Scalar, visit } from 'yaml';
import { limits } from '../compose/limits.ts';
import { hideCredentials, isSecretName } from '../secrets.ts';

const hidden = '<hidden>';

/** A Compose file as it may be stored: without the values that look like secrets. Absent if it cannot be read. */
export function hideSecrets(text: string): string | undefined {
  const secrets = new Map<Scalar, string>();
  const documents = documentsOf(text);
  if (!documents) return undefined;
  for (const document of documents) {
    if (document.errors.length > 0) return undefined;
    // The library searches the whole document for each alias.
    const anchored = new Map<string, Scalar>();
    visit(document, {
      Pair(_, { key, value }) {
        if (!isScalar(key) || !isSecretName(String(key.value))) return;
        const written = isAlias(value) ? anchored.get(value.source) : value;
        if (isScalar(written) && tellsAnything(written.value)) secrets.set(written, hidden);
      },
      Scalar(position, scalar) {
        if (scalar.anchor) anchored.set(scalar.anchor, scalar);
        // A secret may itself look like NAME=value, as base64 with its padding does.
        if (position === 'key' || secrets.has(scalar)) return;
        const [, name = '', value] = /^([\w.-]+)=(.*)$/s.exec(String(scalar.value)) ?? [];
        if (isSecretName(name) && tellsAnything(value)) secrets.set(scalar, `${name}=${hidden}`);
      },
    });
  }
  const cuts = [...secrets].flatMap(([{ range }, value]) => (range ? [{ from: range[0], to: range[1], value }] : []));
  let result = '';
  let at = 0;
  for (const { from, to, value } of cuts.sort((a, b) => a.from - b.from)) {
    // A block scalar ends with its line break.
    result += `${text.slice(at, from)}"${value}"${text[to - 1] === '\n' ? '\n' : ''}`;
    at = to;
  }
  return hideCredentials(result + text.slice(at), (value) => (tellsAnything(value) ? hidden : value));
}

function documentsOf(text: string): Document.Parsed[] | undefined {
  try {
    const refuse = (excess: string): Error => new RoostError('too-large', excess);
    return [...yamlDocuments(text, { logLevel: 'silent' }, { ...limits, refuse })];
  } catch (error) {
    if (error instanceof RoostError) return undefined;
    throw error;
  }
}

/** `${NAME}` only says where a secret comes from. `${NAME:-default}` may give it. */
function tellsAnything(value: unknown): boolean {
  return /[^:]/.test(String(value ?? '').replace(/\$\w+|\$\{\w+(:?\?[^}$]*)?\}/g, ''));
}
