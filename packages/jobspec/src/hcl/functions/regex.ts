import { compilePattern as compileBounded, expandReferences } from '@roost/shared/pattern';
import type { RE2JS } from 're2js';
import type { Budget } from '../scope.ts';
import { asString, checkSize, stringValue, type Value } from '../value.ts';
import type { Arguments } from './define.ts';

export function regexReplace(args: Arguments, budget: Budget): Value {
  const text = args.text(0);
  const replacement = args.text(2);
  const pattern = args.read(1, (value) => compilePattern(asString(value), budget));
  budget.charge((text.length * pattern.programSize()) / 32);
  const matcher = pattern.matcher(text);
  let result = '';
  let copiedTo: number | undefined;
  while (matcher.find()) {
    // A search is linear, but each one may read to the end of the text before it settles on a short match.
    budget.charge(1 + replacement.length / 4 + (text.length - matcher.end()) / 64);
    // Go skips an empty match that touches the previous one.
    if (matcher.end() === copiedTo) continue;
    result += text.slice(copiedTo, matcher.start()) + expandReferences(replacement, matcher, checkSize);
    checkSize(result.length);
    copiedTo = matcher.end();
  }
  return stringValue(result + text.slice(copiedTo));
}

export function compilePattern(source: string, budget: Budget): RE2JS {
  return compileBounded(source, (weight) => budget.charge(50 + 10 * source.length + 5 * weight));
}
