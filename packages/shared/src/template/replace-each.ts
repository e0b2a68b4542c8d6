import { checkTextLength } from './template-error.ts';

/** `String.replace` gathers every match before it writes any. This stops at the limit, and keeps few pieces. */
export function replaceEach(text: string, pattern: RegExp, replace: (match: string) => string): string {
  const pieces: string[] = [];
  let [result, from] = ['', 0];
  for (const { 0: match, index } of text.matchAll(pattern)) {
    pieces.push(text.slice(from, index), replace(match));
    from = index + match.length;
    if (pieces.length < 4096) continue;
    result += pieces.splice(0).join('');
    checkTextLength(result.length);
  }
  return result + pieces.join('') + text.slice(from);
}
