import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { parseCall } from './call.ts';
import { commands, groupSummaries, type Load, shortcuts } from './catalog.ts';
import { type CommandSpec, exitCodes } from './command.ts';
import { disableColor, print } from './terminal/output.ts';

const helpWords = ['help', '-h', '-help', '--help'];

/** Runs one command line, and returns its exit code. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  let spec: CommandSpec | undefined;
  try {
    if (argv[0] === '__complete') return await (await import('./completion/answer.ts')).answerShell(argv.slice(1));
    const words = expandShortcut(verbsFirst(argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv));
    const found = findCommand(words);
    if (!found) return await showOverview(words);
    const [name, load] = found;
    spec = (await load()).command;
    return await runCommand(name, spec, words.slice(name.split(' ').length));
  } catch (error) {
    const { reportError } = await import('./terminal/problems.ts');
    reportError(error);
    return spec?.errorExitCode ?? exitCodes.failed;
  }
}

/** As in kubectl, the flags that say where to act may come before a verb or between two. This moves them after. */
function verbsFirst(words: readonly string[]): string[] {
  const left = [...words];
  const verbs: string[] = [];
  const flags: string[] = [];
  while (left.length > 0 && (verbs.length === 0 || (verbs.length === 1 && groupSummaries.has(verbs[0] ?? '')))) {
    const word = left.shift() ?? '';
    const [, name, inline] = /^--?(n|namespace|address|token|ca-cert)(=.*)?$/s.exec(word) ?? [];
    if (name && !inline && left.length === 0) throw new RoostError('invalid', `${word} needs a value.`);
    if (name) flags.push(`--${name === 'n' ? 'namespace' : name}${inline ?? ''}`, ...(inline ? [] : left.splice(0, 1)));
    else verbs.push(word);
  }
  return [...verbs, ...flags, ...left];
}

/** "server" is a command and a group, so the longest name wins, and a stray word after it is a misspelt command. */
function findCommand(words: readonly string[]): [string, Load] | undefined {
  const [found] = [...commands].filter(([name]) => startsWith(words, name)).sort(([a], [b]) => b.length - a.length);
  if (!found) return undefined;
  const prefix = `${found[0]} `;
  const next = words[found[0].split(' ').length];
  const isGroup = [...commands.keys()].some((name) => name.startsWith(prefix));
  if (isGroup && next !== undefined && !next.startsWith('-')) throw unknownCommand(prefix, next);
  return found;
}

function startsWith(words: readonly string[], name: string): boolean {
  return name.split(' ').every((word, index) => words[index] === word);
}

function expandShortcut(words: readonly string[]): readonly string[] {
  const [short, long] = [...shortcuts].find(([name]) => startsWith(words, name)) ?? [];
  return short && long ? [...long.split(' '), ...words.slice(short.split(' ').length)] : words;
}

async function runCommand(name: string, spec: CommandSpec, words: readonly string[]): Promise<number> {
  const call = parseCall(`roost ${name}`, spec, words);
  if (call === 'help') {
    print((await import('./help/command-help.ts')).commandHelp(name, spec));
    return exitCodes.ok;
  }
  if (call.flags.noColor) disableColor();
  return spec.run(call.flags, ...call.args);
}

/** Lists the commands, or those of one group. */
async function showOverview(words: readonly string[]): Promise<number> {
  const group = [...groupSummaries.keys()].findLast((name) => startsWith(words, name));
  const word = words[group?.split(' ').length ?? 0];
  const isAll = words[0] === 'all' && helpWords.includes(words[1] ?? '');
  if (word !== undefined && !isAll && !helpWords.includes(word)) throw unknownCommand(group ? `${group} ` : '', word);
  const { groupHelp, overview } = await import('./help/overview.ts');
  print(await (group || isAll ? groupHelp(group ?? '') : overview()));
  return exitCodes.ok;
}

function unknownCommand(prefix: string, word: string): RoostError {
  const siblings = [...commands.keys(), ...shortcuts.keys()]
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length).replace(/ .*/, ''));
  const elsewhere = [...commands.keys()].find((name) => name.endsWith(` ${word}`));
  const nearest = elsewhere ? `Did you mean "roost ${elsewhere}"?` : didYouMean(word, siblings);
  return new RoostError('invalid', `There is no command "roost ${prefix}${word}".`, {
    hint: word.startsWith('-') ? 'Put flags after the command.' : (nearest ?? `List them: roost ${prefix}-help`),
  });
}
