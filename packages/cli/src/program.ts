import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { Command, CommanderError, Option } from 'commander';
import { commands, groupSummaries, type Load, shortcuts } from './catalog.ts';
import { type CommandSpec, exitCodes } from './command.ts';
import { type Flag, flagNameOf, normalizeFlags } from './flags.ts';
import { disableColor } from './terminal/output.ts';

const helpWords = ['help', '-h', '-help', '--help'];

/** Runs one command line, and returns its exit code. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  let spec: CommandSpec | undefined;
  try {
    const words = expandShortcut(verbsFirst(argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv));
    const found = findCommand(words);
    if (!found) return await showOverview(words);
    const [name, load] = found;
    spec = (await load()).command;
    return await runCommand(`roost ${name}`, spec, words.slice(name.split(' ').length));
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
  const parser = parserFor(name, spec);
  try {
    parser.parse(normalizeFlags(words, spec.flags, name, spec.endsInCommand), { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return exitCodes.ok;
    const problem = error.code === 'commander.missingArgument' ? 'needs' : 'takes only';
    throw new RoostError('invalid', `"${name}" ${problem} ${spec.args ?? 'flags'}.`, {
      hint: `For example: ${spec.examples[0]}`,
    });
  }
  const flags = parser.opts();
  if (flags.noColor) disableColor();
  return spec.run(flags, ...parser.args);
}

function parserFor(name: string, spec: CommandSpec): Command {
  const parser = new Command(name).description([spec.summary, spec.details].filter(Boolean).join('.\n\n'));
  if (spec.args) parser.arguments(spec.args);
  for (const [key, flag] of Object.entries(spec.flags)) {
    const alias = flag.alias && Object.hasOwn(spec.flags, flag.alias) ? undefined : flag.alias;
    parser.addOption(optionFor(flagNameOf(key), { ...flag, alias }));
  }
  const examples = spec.examples.map((example) => `  ${example}`);
  const below = [...commands.keys()].map((each) => `roost ${each}`).filter((each) => each.startsWith(`${name} `));
  if (below.length > 0) examples.push('', `See also: ${below.join(', ')}`);
  return parser
    .helpOption('--help', 'show this help')
    .addHelpText('after', ['', 'Flags take one dash or two.', '', 'Examples:', ...examples].join('\n'))
    .configureOutput({ outputError: () => {} })
    .exitOverride();
}

function optionFor(name: string, flag: Flag<unknown>): Option {
  const shown = `${name.length === 1 ? '-' : '--'}${name}`;
  // Toggles too arrive with a value, so that -flag=false works. The help shows them without.
  const option = new Option(`--${name} <value>`, flag.help);
  option.flags = `${flag.alias ? `-${flag.alias}, ` : ''}${shown}${flag.valueName ? ` <${flag.valueName}>` : ''}`;
  // To commander, --no-color would be the opposite of --color.
  option.negate = false;
  return option.argParser((value, earlier) => flag.parse(value, shown, earlier));
}

/** Lists the commands, or those of one group. */
async function showOverview(words: readonly string[]): Promise<number> {
  const group = [...groupSummaries.keys()].findLast((name) => startsWith(words, name));
  const prefix = group ? `${group} ` : '';
  const members = [...commands].filter(([name]) => name.startsWith(prefix));
  const word = words[group?.split(' ').length ?? 0];
  if (word !== undefined && !helpWords.includes(word)) throw unknownCommand(prefix, word);

  const overview = new Command(`roost ${prefix}`.trim())
    .usage('<command> [flags]')
    .helpOption(false)
    .helpCommand(false);
  overview.description(groupSummaries.get(group ?? '') ?? 'A container orchestrator for homelabs and edge sites');
  for (const [name, load] of members) {
    overview.addCommand(new Command(name.slice(prefix.length)).description((await load()).command.summary));
  }
  overview.addHelpText('after', `\nSee a command's flags and examples: roost ${prefix}<command> -help`).outputHelp();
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
