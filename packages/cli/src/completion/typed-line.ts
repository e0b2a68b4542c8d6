/** A command line up to the cursor. */
export interface TypedLine {
  readonly text: string;
  /** The finished words after the program's name, without their quoting. */
  readonly words: readonly string[];
  /** The word at the cursor, which may be empty. */
  readonly current: string;
  /** The quote that is still open. */
  readonly quote: string | undefined;
}

/** Undoes quoting, and expands nothing. */
export function splitLine(text: string): TypedLine {
  const words: string[] = [];
  let current: string | undefined;
  let quote: string | undefined;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    const next = text.charAt(at + 1);
    if (character === '\\' && (quote === undefined || (quote === '"' && /[\\"$`]/.test(next)))) {
      if (next !== '\n') current = (current ?? '') + next;
      at += 1;
    } else if (character === quote) quote = undefined;
    else if (quote === undefined && /["']/.test(character)) [quote, current] = [character, current ?? ''];
    else if (quote === undefined && /[ \t\n]/.test(character)) {
      if (current !== undefined) words.push(current);
      current = undefined;
    } else current = (current ?? '') + character;
  }
  const program = words.findIndex((word) => !/^\w+=/.test(word));
  return { text, words: words.slice(program + 1), current: current ?? '', quote };
}
