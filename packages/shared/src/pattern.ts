import { type Matcher, RE2JS, RE2JSSyntaxException } from 're2js';
import { RoostError } from './errors.ts';

/** docs/limits.md states these. */
export const patternLimits = { length: 4096, weight: 20_000 } as const;

/**
 * Compiles a user's regular expression, in Go's syntax. Matching takes linear time, but compiling does not, so
 * `charge` is first told its weight. No error quotes the pattern, which may be built from a secret.
 */
export function compilePattern(source: string, charge?: (weight: number) => void): RE2JS {
  if (source.length > patternLimits.length) throw tooLarge(`may be at most ${patternLimits.length} characters long`);
  const weight = weightOf(source);
  if (weight > patternLimits.weight) throw tooLarge(`may have ${patternLimits.weight} parts, with repeats written out`);
  charge?.(weight);
  try {
    return RE2JS.compile(source);
  } catch (cause) {
    if (!(cause instanceof RE2JSSyntaxException)) throw cause;
    throw new RoostError('invalid', `This is not a regular expression in Go's syntax: ${cause.getDescription()}.`, {
      hint: "Go's syntax has no look-around or back-references.",
    });
  }
}

/**
 * Fills in Go's references to a match: `$1`, `${name}` and `$$`. One that names no group is empty, so `$1x` is not
 * `${1}x`. `checkLength` is told how much has been filled in so far, and throws to stop it.
 */
export function expandReferences(template: string, match: Matcher, checkLength: (length: number) => void): string {
  let length = 0;
  return template.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare: string | undefined, braced: string | undefined) => {
    const name = bare ?? braced;
    if (name === undefined) return '$';
    const isNumber = /^(0|[1-9]\d*)$/.test(name);
    const exists = isNumber ? Number(name) <= match.groupCount() : Object.hasOwn(match.pattern().namedGroups(), name);
    const group = exists ? (match.group(isNumber ? Number(name) : name) ?? '') : '';
    length += group.length;
    checkLength(length);
    return group;
  });
}

function tooLarge(rule: string): RoostError {
  return new RoostError('too-large', `A pattern ${rule}.`, { hint: 'Shorten it, or write + or * for a long {n}.' });
}

const piece =
  /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*(?:\]|\\?$)|\{(\d+)(?:,(\d*))?\}|\(\?[\w-]*\)|./gs;

/** About the instructions that it compiles to: `(ab){3}` weighs 3 × (2 + 2). */
function weightOf(source: string): number {
  const outer: number[] = [];
  let [sum, last] = [0, 0];
  for (const [text, least, most] of source.matchAll(piece)) {
    if (text === '(') {
      outer.push(sum);
      [sum, last] = [0, 0];
    } else if (least !== undefined) {
      // The parser itself refuses a count above 1,000.
      const times = Math.min(1000, Math.max(1, Number(least), Number(most ?? 0)));
      sum += last * (times - 1) + times;
      last *= times;
    } else if (text === ')') {
      last = sum + 2;
      sum = (outer.pop() ?? 0) + last;
    } else if (text.startsWith('(?') || text.startsWith('\\Q')) {
      // Flags and an empty quotation leave what came before them open to a repeat.
      sum += text.length;
      last = Math.max(last, 1);
    } else {
      last = 1;
      sum++;
    }
  }
  return outer.reduce((total, each) => total + each, sum + tableWeightOf(source));
}

/** A Unicode class is a table of hundreds of ranges, and without regard to case a range is walked letter by letter. */
function tableWeightOf(source: string): number {
  let weight = 200 * (source.match(/\\[pP]/g)?.length ?? 0);
  if (!/\(\?[\w-]*i/.test(source)) return weight;
  for (const [, hex, letter = ''] of source.matchAll(/-(?:\\x\{([\da-f]+)\}|(\P{ASCII}))/giu)) {
    weight += Math.min(0x20000, hex ? Number.parseInt(hex, 16) : (letter.codePointAt(0) ?? 0)) / 8;
  }
  return weight;
}
