import { Command, Option } from 'commander';
import { commands, groupSummaries } from './catalog.ts';
import type { CommandSpec } from './command.ts';
import { type Flag, flagNameOf } from './flags.ts';

/** Prints a command's arguments, flags and examples. */
export function showHelp(name: string, spec: CommandSpec): void {
  const page = new Command(name).description([spec.summary, spec.details].filter(Boolean).join('.\n\n'));
  if (spec.args) page.arguments(spec.args);
  for (const [key, flag] of Object.entries(spec.flags)) {
    const alias = flag.alias && Object.hasOwn(spec.flags, flag.alias) ? undefined : flag.alias;
    page.addOption(optionFor(flagNameOf(key), { ...flag, alias }));
  }
  const examples = spec.examples.map((example) => `  ${example}`);
  const below = [...commands.keys()].map((each) => `roost ${each}`).filter((each) => each.startsWith(`${name} `));
  if (below.length > 0) examples.push('', `See also: ${below.join(', ')}`);
  page
    .helpOption('--help', 'show this help')
    .addHelpText('after', ['', 'Flags take one dash or two.', '', 'Examples:', ...examples].join('\n'))
    .outputHelp();
}

/** Prints all commands, or those of one group. */
export async function listCommands(group: string | undefined): Promise<void> {
  const prefix = group ? `${group} ` : '';
  const page = new Command(`roost ${prefix}`.trim()).usage('<command> [flags]').helpOption(false).helpCommand(false);
  page.description(groupSummaries.get(group ?? '') ?? 'A container orchestrator for homelabs and edge sites');
  for (const [name, load] of [...commands].filter(([name]) => name.startsWith(prefix))) {
    page.addCommand(new Command(name.slice(prefix.length)).description((await load()).command.summary));
  }
  page.addHelpText('after', `\nSee a command's flags and examples: roost ${prefix}<command> -help`).outputHelp();
}

function optionFor(name: string, flag: Flag<unknown>): Option {
  const shown = `${name.length === 1 ? '-' : '--'}${name}`;
  const option = new Option(`--${name} <value>`, flag.help);
  option.flags = `${flag.alias ? `-${flag.alias}, ` : ''}${shown}${flag.valueName ? ` <${flag.valueName}>` : ''}`;
  // To commander, --no-color would be the opposite of --color.
  option.negate = false;
  return option;
}
