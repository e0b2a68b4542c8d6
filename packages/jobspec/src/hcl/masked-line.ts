import { endOfSecretName, hideCredentials, isSecretName } from '../secrets.ts';
import type { Source } from './place.ts';

/** How far above a line the start of its block is looked for. */
const lookBehindLength = 2000;
/** A longer line is hidden whole, since searching megabytes would hold up the server. */
const maxSearchedLength = 65_536;

/** A string may lack its closing quote, which may be the very mistake that is shown. */
const literal = /"([^"\\\n]*(?:\\.[^"\\\n]*)*)("?)/g;
const assignment = /(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=|:(?!\/\/))/g;
const variableHeader = /\bvariable[ \t]+"?([\w-]+)"?[ \t]*\{/g;
/** Whatever is in these may be a secret, under any name. `content` is that of a host's file. `task "auth"` is none. */
const secretPlace =
  /(?<!(?:job|group|task) ")\b(?:(?:auth|(?:Getter)?[Hh]eaders?)"?[ \t]*[=:]?[ \t]*\{|content[ \t]*=)/;
/** A value without double quotes, as in YAML or by mistake, that is no block, reference or call. */
const bareValue =
  /(?<![\w.-])([\w.-]+)"?[ \t]*(?:=|:(?=\s))[ \t]*(?![\s"{|>]|\[\s*"|<<|\$\{|(?:var|local)\.|\w+\(|(?:true|false|\d{1,3})\b)([^\s,}"]+)/g;
/** A variable or header in a manifest, whose name may be on the line above. */
const namedValue = /\bname"?:[ \t]*["']?([\w.-]+)["']?,?\s+"?value"?:/g;

/** A minified file is one long line, which is asked for once for each place in it. */
const lastMasked = new WeakMap<Source, { readonly start: number; readonly line: string }>();

/** A line of a file for a message, with stars for its secrets: one for each character, so that columns still hold. */
export function maskedLine(source: Source, start: number, end: number): string {
  const known = lastMasked.get(source);
  const line = known?.start === start ? known.line : mask(source.text, start, end);
  lastMasked.set(source, { start, line });
  return line;
}

function mask(text: string, start: number, end: number): string {
  if (end - start > maxSearchedLength) return '*'.repeat(end - start);
  const above = text.slice(Math.max(0, start - lookBehindLength), start);
  const line = text.slice(start, end);

  const lineAbove = above.slice(above.lastIndexOf('\n', above.length - 2) + 1);
  const valueStart = (endOfSecretName(lineAbove + line, namedValue) ?? 0) - lineAbove.length;
  if (valueStart > 0) return line.slice(0, valueStart) + line.slice(valueStart).replace(/\S/gu, '*');

  const from = isInSecretBlock(above) ? 0 : secretsStartIn(line);
  const masked = line.replace(literal, (whole, content: string, close: string, at: number) => {
    const isKey = /^ ?[:=]/.test(line.slice(at + whole.length, at + whole.length + 2));
    return at < from || isKey ? whole : `"${stars(content)}${close}`;
  });
  return hideCredentials(masked, stars).replace(bareValue, (whole, name: string, value: string) =>
    isSecretName(name) ? whole.slice(0, -value.length) + value.replace(/[^\s[\]']/gu, '*') : whole,
  );
}

/** A message without what it quotes from the hidden parts of its line. */
export function maskedMessage(message: string, written: string, shown: string): string {
  return message.replace(/(?<=")[^"…]{4,}(?=…?")/g, (quoted) =>
    written.includes(quoted) && !shown.includes(quoted) ? stars(quoted) : quoted,
  );
}

function secretsStartIn(line: string): number {
  const starts = [assignment, variableHeader].map((pattern) => endOfSecretName(line, pattern) ?? Infinity);
  return Math.min(...starts, secretPlace.exec(line)?.index ?? Infinity);
}

/** Within `auth { }`, `variable "db_password" { }` or `tokens = [ ]`, as far as text that may not parse can tell. */
function isInSecretBlock(above: string): boolean {
  const open: boolean[] = [];
  for (const line of above.split('\n')) {
    const from = secretsStartIn(line);
    const isDynamicAuth = isSecretName(/^\s*dynamic "(\w+)"/.exec(line)?.[1] ?? '');
    const code = line.replace(literal, (whole) => ' '.repeat(whole.length));
    for (const { 0: bracket, index } of code.matchAll(/[{}[\]]/g)) {
      if ('{['.includes(bracket)) open.push(isDynamicAuth || index + 1 >= from);
      else open.pop();
    }
  }
  return open.includes(true);
}

function stars(secret: string): string {
  return secret.replace(/./gsu, '*');
}
