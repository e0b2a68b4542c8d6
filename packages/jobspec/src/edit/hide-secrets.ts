import { isAlias, isScalar, parseAllDocuments, type Scalar, visit } from 'yaml';
import { hideCredentials, isSecretName } from '../secrets.ts';

const hidden = '<hidden>';

/** A Compose file as it may be stored: without the values that look like secrets. Absent if it cannot be read. */
export function hideSecrets(text: string): string | undefined {
  const secrets = new Map<Scalar, string>();
  for (const document of parseAllDocuments(text, { uniqueKeys: false, logLevel: 'silent' })) {
    if (document.errors.length > 0) return undefined;
    visit(document, {
      Pair(_, { key, value }) {
        if (!isScalar(key) || !isSecretName(String(key.value))) return;
        const written = isAlias(value) ? value.resolve(document) : value;
        if (isScalar(written) && tellsAnything(written.value)) secrets.set(written, hidden);
      },
      Scalar(position, scalar) {
        const [, name = '', value] = /^([\w.-]+)=(.*)$/s.exec(String(scalar.value)) ?? [];
        if (position !== 'key' && isSecretName(name) && tellsAnything(value)) secrets.set(scalar, `${name}=${hidden}`);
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

/** `${NAME}` only says where a secret comes from. `${NAME:-default}` may give it. */
function tellsAnything(value: unknown): boolean {
  return /[^:]/.test(String(value ?? '').replace(/\$\w+|\$\{\w+(:?\?[^}]*)?\}/g, ''));
}
