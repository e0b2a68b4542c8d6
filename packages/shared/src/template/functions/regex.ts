import type { Matcher, RE2JS } from 're2js';
import { compilePattern, expandReferences } from '../../pattern.ts';
import type { Context, Library } from '../context.ts';
import { checkListLength, checkTextLength } from '../template-error.ts';
import { fixed, text, whole } from './define.ts';

export const regexFunctions: Library = {
  regexMatch: fixed([text, text], matches),
  regexReplaceAll: fixed([text, text, text], (pattern, to, subject, context) =>
    replace(pattern, subject, context, (match) => expandReferences(to, match, checkTextLength)),
  ),
  sprig_regexMatch: fixed([text, text], matches),
  sprig_regexReplaceAll: fixed([text, text, text], (pattern, subject, to, context) =>
    replace(pattern, subject, context, (match) => expandReferences(to, match, checkTextLength)),
  ),
  sprig_regexReplaceAllLiteral: fixed([text, text, text], (pattern, subject, to, context) =>
    replace(pattern, subject, context, () => to),
  ),
  sprig_regexFind: fixed([text, text], (pattern, subject, context) => {
    const [match] = matchesIn(pattern, subject, context);
    return match?.group() ?? '';
  }),
  sprig_regexFindAll: fixed([text, text, whole], (pattern, subject, most, context) =>
    Array.from(matchesIn(pattern, subject, context), (match, at) => {
      checkListLength(at + 1);
      return match.group() ?? '';
    }).slice(0, most < 0 ? undefined : most),
  ),
  sprig_regexSplit: fixed([text, text, whole], (pattern, subject, most, context) => {
    const parts: string[] = [];
    let from = 0;
    for (const match of matchesIn(pattern, subject, context)) {
      if (parts.length === most - 1 || match.start() === subject.length) break;
      if (match.end() > 0) parts.push(subject.slice(from, match.start()));
      from = match.end();
    }
    return most === 0 ? [] : [...parts, subject.slice(from)];
  }),
  sprig_regexQuoteMeta: fixed([text], (subject) => subject.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
};

export function matches(pattern: string, subject: string, context: Context): boolean {
  return !matchesIn(pattern, subject, context).next().done;
}

/** Yields the one matcher, moved to each match in turn. */
function* matchesIn(source: string, subject: string, context: Context): Generator<Matcher> {
  const pattern = compile(source, context);
  context.charge((subject.length * pattern.programSize()) / 16);
  const matcher = pattern.matcher(subject);
  for (let previousEnd = -1; matcher.find(); previousEnd = matcher.end()) {
    context.charge(4);
    // Go leaves out an empty match that touches the one before.
    if (matcher.end() > previousEnd) yield matcher;
  }
}

/** A template tends to use a few patterns many times, in a loop. */
const compiled = new WeakMap<Context, Map<string, RE2JS>>();

function compile(source: string, context: Context): RE2JS {
  const known = compiled.get(context) ?? new Map<string, RE2JS>();
  compiled.set(context, known);
  let pattern = known.get(source);
  if (pattern) return pattern;
  pattern = compilePattern(source, (weight) => context.charge(200 + 20 * weight));
  // Each pattern keeps the states that it has been through.
  if (known.size === 16) known.clear();
  known.set(source, pattern);
  return pattern;
}

function replace(pattern: string, subject: string, context: Context, by: (match: Matcher) => string): string {
  let [result, from] = ['', 0];
  for (const match of matchesIn(pattern, subject, context)) {
    result += subject.slice(from, match.start()) + by(match);
    from = match.end();
    checkTextLength(result.length);
  }
  return result + subject.slice(from);
}
