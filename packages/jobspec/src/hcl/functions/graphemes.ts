import type { Budget } from '../scope.ts';

const windowLength = 256;
let segmenter: Intl.Segmenter | undefined;

/** What a reader sees as characters: a letter with its accents, or a flag, is one. */
export function graphemesOf(text: string, budget: Budget): string[] {
  budget.charge(text.length / 16);
  if (/^[\t\n -~]*$/.test(text)) return text.split('');
  budget.charge(2 * text.length);
  segmenter ??= new Intl.Segmenter();
  const graphemes: string[] = [];
  // V8 copies its whole input for each segment, so it gets the text in windows. A window's last one may be cut short.
  for (let start = 0; start < text.length; ) {
    const end = start + windowLength + Number((text.codePointAt(start + windowLength - 1) ?? 0) > 0xffff);
    const found = Array.from(segmenter.segment(text.slice(start, end)), ({ segment }) => segment);
    if (end < text.length && found.length > 1) found.pop();
    graphemes.push(...found);
    start += found.join('').length;
  }
  return graphemes;
}
