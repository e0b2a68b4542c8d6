import { splitWords } from '@roost/jobspec/compose/shell-words';
import { parseCall } from '../../packages/cli/src/call.ts';
import { commands, groupSummaries, shortcuts } from '../../packages/cli/src/catalog.ts';
import { normalizeFlags } from '../../packages/cli/src/flags.ts';

const startOfCommand = /(?:^|bin\/|[|&;(] *|(?:sudo|then|do|\w+=\S+|\w+=\$\([^)]*\)) +)/;
const restOfCommand = /((?:'[^']*'|"[^"]*"|\$\([^)]*\)|[^|&;<>()'"])*)/;

/** The words of each call of roost in a line of shell, wherever in a pipeline or a list it stands. */
export function roostCallsIn(line: string): string[][] {
  const calls = line.matchAll(new RegExp(`${startOfCommand.source}roost ${restOfCommand.source}`, 'g'));
  return [...calls].map(([, rest]) => [...splitWords(rest).words]);
}

/** Throws what the CLI would about a call's name, flags and arguments, and runs nothing. Gives the command's name. */
export async function checkCall(argv: string[]) {
  const { command, words } = await resolveCommand(argv);
  if (!command) return refuseUnlessGroup(words);
  parseCall(`roost ${command.name}`, command.spec, words);
  return command.name;
}

/** The same for a mention in a sentence, which may lack arguments and have a placeholder for a value. */
export async function checkMention(argv: string[]) {
  const { command, words } = await resolveCommand(argv);
  if (!command) refuseUnlessGroup(words);
  else normalizeFlags([...words, 'VALUE'], command.spec.flags, `roost ${command.name}`, command.spec.endsInCommand);
}

async function resolveCommand(argv: string[]) {
  if (argv[0] === 'help') return resolveCommand([...argv.slice(1), '--help']);
  const startsWith = (words: string[], name: string) => `${words.join(' ')} `.startsWith(`${name} `);
  const after = (words: string[], name: string) => words.slice(name.split(' ').length);
  const [short, long] = [...shortcuts].find(([name]) => startsWith(argv, name)) ?? [];
  const words = short ? [...long.split(' '), ...after(argv, short)] : argv;
  const [name] = [...commands.keys()].filter((each) => startsWith(words, each)).sort((a, b) => b.length - a.length);
  if (!name) return { words };
  return { command: { name, spec: (await commands.get(name)()).command }, words: after(words, name) };
}

function refuseUnlessGroup(words: readonly string[]) {
  const name = words.filter((word) => !/^(--?h(elp)?|[A-Z…]+)$/.test(word)).join(' ');
  if (name && !groupSummaries.has(name)) throw new Error(`There is no command "roost ${name}".`);
  return name;
}
