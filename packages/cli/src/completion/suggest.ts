import { shortcuts } from '../catalog.ts';
import { flagNameOf } from '../flags.ts';
import { loadTopics, summaryOf, wordsAfter } from '../help/topics.ts';
import { type Meaning, meaningOfArgument, meaningOfFlag } from './meanings.ts';
import { keyOfFlag, type PartialCall, readCall } from './read-call.ts';

export interface Candidate {
  readonly word: string;
  readonly note?: string;
}

/** The shell lists paths itself. Candidates that do not start with the current word are dropped later. */
export type Suggestion = 'files' | 'folders' | readonly Candidate[];

export async function suggest(words: readonly string[], current: string): Promise<Suggestion> {
  const isHelp = words[0] === 'help';
  const call = await readCall(isHelp ? words.slice(1) : words);
  if (call.openFlag) return valuesOf(meaningOfFlag(call, call.openFlag), call, current);
  if (call.takesFlags && current.startsWith('-')) return suggestFlag(call, current);
  const verbs = call.args.length === 0 ? await verbsAfter(call.name, current) : [];
  if (words.length === 0) return [...verbs, { word: 'help', note: 'Show flags and examples' }];
  return verbs.length > 0 || isHelp ? verbs : valuesOf(meaningOfArgument(call), call, current);
}

async function verbsAfter(group: string, current: string): Promise<Candidate[]> {
  const short = [...shortcuts].flatMap(([name, meant]) => {
    const words = name.split(' ');
    const word = words.pop() ?? '';
    return words.join(' ') === group && !word.startsWith('-') ? [{ word, note: `Short for "${meant}"` }] : [];
  });
  if (group === '') {
    const first = (await loadTopics()).flatMap(({ words }) => Object.entries(words));
    return [...first.map(([word, note]) => ({ word, note })), ...short];
  }
  const matches = wordsAfter(group).filter((word) => word.startsWith(current));
  const described = matches.map(async (word) => ({ word, note: await summaryOf(`${group} ${word}`) }));
  return [...(await Promise.all(described)), ...short];
}

async function suggestFlag(call: PartialCall, current: string): Promise<Suggestion> {
  const flags = call.spec?.flags ?? {};
  const [typed = '', value] = current.split(/=(.*)/s);
  if (value !== undefined) {
    const key = keyOfFlag(flags, typed);
    const values = key ? await valuesOf(meaningOfFlag(call, key), call, value) : [];
    return typeof values === 'string' ? values : values.map((each) => ({ ...each, word: `${typed}=${each.word}` }));
  }
  const dashes = current.startsWith('--') ? '--' : '-';
  const named = Object.entries(flags).flatMap(([key, { help, alias }]) => [
    { word: `${dashes}${flagNameOf(key)}`, note: help },
    ...(alias && !Object.hasOwn(flags, alias) ? [{ word: `-${alias}`, note: help }] : []),
  ]);
  const version = call.name === '' ? [{ word: `${dashes}version`, note: 'print the version' }] : [];
  return [...named, ...version, { word: `${dashes}help`, note: 'show the help' }];
}

async function valuesOf(meaning: Meaning | undefined, call: PartialCall, current: string): Promise<Suggestion> {
  if (meaning === undefined) return [];
  if (meaning === 'files' || meaning === 'folders') return meaning;
  if (typeof meaning !== 'string') return meaning.map((word) => ({ word }));
  const { findNames } = await import('./live-names.ts');
  return findNames(meaning, call, current);
}
