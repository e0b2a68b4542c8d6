import { RoostError } from '@roost/shared/errors';
import { RE2JS } from 're2js';
import type { Budget } from '../scope.ts';
import { compilePattern } from './regex.ts';

interface Glob {
  /** The folder that every match lies in. */
  readonly start: string;
  /** How many levels below it a match can lie. */
  readonly depth: number;
  readonly matches: (path: string) => boolean;
}

/** Understands `*`, `**`, `?`, `[a-z]`, `[^a-z]`, `{a,b}` and `\` before a special character. */
export function parseGlob(pattern: string, budget: Budget): Glob {
  const segments = pattern.split('/');
  const firstWild = segments.findIndex((segment, index) => /[*?[{\\]/.test(segment) || index === segments.length - 1);
  const expression = compilePattern(`(?s)${expressionOf(pattern)}`, budget);
  return {
    start: segments.slice(0, firstWild).join('/'),
    depth: segments.includes('**') ? Infinity : segments.length - firstWild,
    matches: (path) => expression.matches(path),
  };
}

function expressionOf(pattern: string): string {
  let openBraces = 0;
  const expression = pattern.replace(/(?<=^|\/)\*\*(?:\/|$)|\[[^\]]{1,256}\]|\\?./gsu, (token) => {
    if (token === '**/') return '(?:.*/)?';
    if (token === '**') return '.*';
    if (token === '*') return '[^/]*';
    if (token === '?') return '[^/]';
    if (token.startsWith('[')) return token;
    if (token === '{') {
      openBraces++;
      return '(?:';
    }
    if (token === '}' && openBraces > 0) {
      openBraces--;
      return ')';
    }
    return token === ',' && openBraces > 0 ? '|' : RE2JS.quote(token.replace(/^\\(?=.)/s, ''));
  });
  if (openBraces > 0) throw new RoostError('invalid', 'A { in the pattern is never closed.');
  return expression;
}
