import { RoostError } from '@roost/shared/errors';
import { shellWord } from '@roost/shared/words';
import { aliased, choice, type FlagValues, text, toggle } from '../flags.ts';

export const changeCauseFlags = {
  changeCause: text('text', 'what "rollout history" says about this change'),
  record: toggle('use this command line as the change cause'),
};

export const allNamespacesFlag = aliased('A', toggle('look in every namespace'));
export const selectorFlag = aliased('l', text('labels', 'only what has these labels, such as tier=app,env!=test'));

export const jsonFlags = {
  json: toggle("print the API's answer as JSON"),
  output: aliased('o', choice('format', ['json'], 'the same as -json')),
};

export function changeCauseOf(
  flags: FlagValues<typeof changeCauseFlags>,
  words: readonly string[] = process.argv.slice(2),
): string | undefined {
  if (flags.changeCause !== undefined || !flags.record) return flags.changeCause;
  // Whoever may read the history must not find a token in it.
  const isSecret = (word: string, at: number): boolean =>
    /^--?token(=|$)/.test(word) || /^--?token$/.test(words[at - 1] ?? '');
  return ['roost', ...words.filter((word, at) => !isSecret(word, at)).map(shellWord)].join(' ');
}

export function requireFlag<Value>(value: Value | undefined, flag: string, example: string): Value {
  if (value !== undefined) return value;
  throw new RoostError('invalid', `This command needs ${flag}.`, { hint: `For example: ${example}` });
}
