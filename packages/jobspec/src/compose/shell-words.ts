export interface Words {
  readonly words: readonly string[];
  /** The shell operator at which Compose stops reading. */
  readonly stoppedAt?: string;
}

/** Splits a command as Compose does: by a shell's quoting, with nothing expanded. Absent if a quote stays open. */
export function splitWords(line: string): Words | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let closer: string | undefined;
  const endWord = (): void => {
    if (word !== undefined) words.push(word);
    word = undefined;
  };
  const add = (text: string): void => {
    word = (word ?? '') + text;
  };
  for (let at = 0; at < line.length; at++) {
    const letter = line.charAt(at);
    if (letter === '\\' && closer !== "'") {
      if (++at === line.length) return undefined;
      add(line.charAt(at).replace('n', '\n').replace('t', '\t'));
    } else if (closer) {
      // A substitution is one word, and keeps its marks.
      if (letter !== closer || '`)'.includes(closer)) add(letter);
      if (letter === closer) closer = undefined;
    } else if (`"'`.includes(letter)) {
      closer = letter;
      add('');
    } else if (letter === '`' || (letter === '(' && word?.endsWith('$'))) {
      closer = letter === '`' ? '`' : ')';
      add(letter);
    } else if (';&|<>'.includes(letter)) {
      if (letter !== '>' || !/^\d/.test(word ?? '')) endWord();
      return { words, stoppedAt: letter };
    } else if (' \t\r\n'.includes(letter)) endWord();
    else add(letter);
  }
  endWord();
  return closer ? undefined : { words };
}
