import { printable } from '../terminal/output.ts';
import { type Candidate, suggest } from './suggest.ts';
import { splitLine, type TypedLine } from './typed-line.ts';

/** Serves `roost __complete SHELL LINE [WORD]`, which the scripts call at each Tab. */
export async function answerShell([shell, text = '', replaced = '']: readonly string[]): Promise<never> {
  const line = splitLine(text);
  const found = await suggest(line.words, line.current);
  const lines = typeof found === 'string' ? [found] : ['words', ...spell(found, shell, line, replaced)];
  await new Promise((resolve) => process.stdout.write(`${lines.join('\n')}\n`, resolve));
  // A host name that is still being looked up would hold the process, and with it the prompt.
  process.exit(0);
}

function spell(found: readonly Candidate[], shell: string | undefined, line: TypedLine, replaced: string): string[] {
  const matches = new Map(
    found
      .filter(({ word }) => word !== '' && word.startsWith(line.current) && printable(word) === word)
      .map(({ word, note = '' }) => [word, printable(note)]),
  );
  return [...matches].flatMap(([word, note]) => {
    if (shell === 'bash') return forBash(word, line, replaced);
    if (shell === 'zsh') return `${word.replace(/[\\:]/g, '\\$&')}${note && `:${note.replaceAll('\\', '\\\\')}`}`;
    return `${word}\t${note}`;
  });
}

/** bash inserts a candidate as it is, in place of only the part after the last "=", ":" or opening quote. */
function forBash(word: string, { text, quote }: TypedLine, replaced: string): string[] {
  const kept = splitLine(text.slice(0, text.length - replaced.length)).current;
  const rest = word.slice(kept.length);
  if (quote === undefined) return [rest.replace(/[^\w@%+=:,./\P{ASCII}-]/gu, '\\$&')];
  // No spelling of these inside the quotes survives both readline and history expansion.
  if (rest.includes(quote) || (quote === '"' && rest.includes('!'))) return [];
  return [quote === '"' ? rest.replace(/[\\$`]/g, '\\$&') : rest];
}
