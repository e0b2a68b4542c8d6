import { RoostError } from '@roost/shared/errors';

const escapes: Readonly<Record<string, string>> = {
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  '"': '"',
  '\\': '\\',
  '/': '/',
};

/** Reads lines of KEY=value as Nomad does. An error names the line and quotes none of it, since it may be a secret. */
export function parseEnvFile(content: string): Record<string, string> {
  const entries = content.split('\n').flatMap((untrimmed, at) => {
    const fail = (reason: string): never => {
      throw new RoostError('invalid', `line ${at + 1} of its output ${reason}`, {
        hint: 'With env = true each line is KEY=value. Pass a value with quotes or line breaks through toJSON.',
      });
    };
    const line = untrimmed.trim();
    if (line === '' || line.startsWith('#')) return [];
    const equals = line.indexOf('=');
    if (equals < 0) fail('has no "="');
    const name = line
      .slice(0, equals)
      .replace(/^export\s+(?=\S)/, '')
      .trim();
    if (!/^[A-Za-z_][\w./-]*$/.test(name)) fail('does not start with a valid name');
    const value = parseValue(line.slice(equals + 1).trim(), fail);
    if (value.includes('\0')) fail('holds a NUL byte');
    return [[name, value] as const];
  });
  return Object.fromEntries(entries);
}

/** A value is a run of bare, "double-quoted" and 'single-quoted' parts. A bare # starts a comment. */
function parseValue(written: string, fail: (reason: string) => never): string {
  let value = '';
  let lengthBeforeSpace = 0;
  let openQuote: string | undefined;
  for (let at = 0; at < written.length; at++) {
    const character = written.charAt(at);
    if (!openQuote && character === '#') return value.slice(0, lengthBeforeSpace);
    if (character === openQuote) openQuote = undefined;
    else if (!openQuote && `"'`.includes(character)) openQuote = character;
    else if (openQuote === '"' && character === '\\') {
      const [, code] = /^u([\da-fA-F]{4})/.exec(written.slice(at + 1, at + 6)) ?? [];
      const escaped = code ? String.fromCharCode(Number.parseInt(code, 16)) : escapes[written.charAt(at + 1)];
      value += escaped ?? fail('has a backslash that starts no known escape');
      at += code ? 5 : 1;
    } else value += character;
    if (openQuote || !' \t'.includes(character)) lengthBeforeSpace = value.length;
  }
  return openQuote ? fail(`has a ${openQuote} that is never closed`) : value;
}
