import type { Range } from '../hcl/place.ts';
import { minSensitiveLength } from '../hide-in-job.ts';
import { quote } from '../quote.ts';
import { isSecretName } from '../secrets.ts';
import { limits } from './limits.ts';
import type { Reading } from './reading.ts';
import { changeEntries, type Value } from './value.ts';

export type Lookup = (name: string) => string | undefined;

interface Scope {
  readonly lookup: Lookup;
  readonly reading: Reading;
  /** The text may be a password with a dollar sign in it, so no part of it is repeated. */
  readonly isPrivate?: boolean;
}

/** Fills in the variables of every value, and of no key. This walk is also where aliases are counted. */
export function interpolateValue(value: Value, scope: Scope, depth = 0): Value {
  const { at } = value;
  if (depth > limits.nesting) {
    throw scope.reading.refusal(at, `This is nested more than ${limits.nesting} deep.`, undefined, 'too-large');
  }
  scope.reading.grow(at, value.kind === 'text' ? value.text.length : 0);
  if (value.kind === 'text') return { ...value, text: interpolate(value.text, at, scope) };
  const inner = (part: Value): Value => interpolateValue(part, scope, depth + 1);
  return value.kind === 'list' ? { ...value, items: value.items.map(inner) } : changeEntries(value, inner);
}

const escapeHint = 'Write ${NAME} or ${NAME:-default}, and $$ for a dollar sign.';

export function interpolate(text: string, at: Range, scope: Scope, depth = 0): string {
  const marks = /\$(?:\$|\{|([A-Za-z_]\w*))/g;
  let result = '';
  let done = 0;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    let filled = '$';
    if (mark[1]) filled = variable(mark[1], at, scope);
    else if (mark[0] === '${') {
      const end = closingBrace(text, marks.lastIndex);
      if (end === -1) return scope.reading.problem(at, 'A ${ is never closed.', escapeHint) ?? '';
      filled = evaluate(text.slice(marks.lastIndex, end), at, scope, depth);
      marks.lastIndex = end + 1;
    }
    scope.reading.grow(at, filled.length);
    result += text.slice(done, mark.index) + filled;
    done = marks.lastIndex;
  }
  return result + text.slice(done);
}

/** Braces in a default pair up. If they do not, the last one closes. */
function closingBrace(text: string, from: number): number {
  let open = 1;
  let last = -1;
  for (let at = from; at < text.length && open > 0; at++) {
    if (text[at] === '{') open++;
    else if (text[at] === '}') [open, last] = [open - 1, at];
  }
  return last;
}

function evaluate(expression: string, at: Range, scope: Scope, depth: number): string {
  const { reading } = scope;
  const [, name, colon, operator, rest = ''] = /^([A-Za-z_]\w*)(?:(:?)([-+?])(.*))?$/s.exec(expression) ?? [];
  if (name === undefined) return reading.problem(at, 'What stands in this ${…} is not a variable.', escapeHint) ?? '';
  if (depth > limits.nesting) {
    throw reading.refusal(at, `Variables are nested more than ${limits.nesting} deep.`, undefined, 'too-large');
  }
  if (operator === undefined) return variable(name, at, scope);
  const value = colon ? lookUp(name, scope) || undefined : lookUp(name, scope);
  const other = (): string => interpolate(rest, at, scope, depth + 1);
  if (operator === '-') return value ?? other();
  if (operator === '+') return value === undefined ? '' : other();
  if (value !== undefined) return value;
  const message = `The variable ${name} needs a value${rest ? `: ${quote(other())}` : ''}.`;
  return reading.problem(at, message, 'Set it in .env or in the environment.') ?? '';
}

function lookUp(name: string, { lookup, reading }: Scope): string | undefined {
  const value = lookup(name);
  if (value && value.length >= minSensitiveLength && isSecretName(name)) reading.secrets.add(value);
  return value;
}

function variable(name: string, at: Range, scope: Scope): string {
  const { reading, isPrivate } = scope;
  const value = lookUp(name, scope);
  if (value !== undefined) return value;
  if (isPrivate) {
    const where = `Line ${reading.placeOf(at).line} of ${at.source.file}`;
    const hint = 'If the $ is part of the value, put the value in single quotes.';
    reading.notice(at, `${where} uses a variable that is not set, and counts as empty.`, hint);
  } else {
    const hint = 'Set it in .env or in the environment, or write $$ for a dollar sign.';
    reading.notice(at, `The variable ${name.slice(0, 80)} is not set, and counts as empty.`, hint);
  }
  return '';
}
