import type { CommandSpec } from '../command.ts';
import { type Flags, flagNameOf } from '../flags.ts';
import { section } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';
import { columns, paragraph } from './text.ts';
import { commandsIn } from './topics.ts';

export function commandHelp(name: string, spec: CommandSpec): Line[] {
  const below = commandsIn(name).map((each) => `roost ${each}`);
  const flags = Object.entries(spec.flags).map(([key, { help }]) => [flagUsage(spec.flags, key), help] as const);
  return [
    `Usage: ${usageOf(name, spec)}`,
    '',
    ...paragraph(`${spec.summary}.`),
    ...(spec.details ? ['', ...paragraph(spec.details)] : []),
    ...section('Flags, with one dash or two:', columns(flags)),
    ...section(
      'Examples:',
      spec.examples.map((example) => `  ${example}`),
    ),
    ...(below.length > 0 ? ['', `See also: ${below.join(', ')}`] : []),
  ];
}

export function usageOf(name: string, { flags, args }: CommandSpec): string {
  return ['roost', name, Object.keys(flags).length > 0 && '[flags]', args].filter(Boolean).join(' ');
}

/** Such as `-n, --namespace <name>`. An alias is left out where another flag has that name. */
export function flagUsage(flags: Flags, key: string): string {
  const { alias, valueName } = flags[key] ?? {};
  const short = alias && !Object.hasOwn(flags, alias) ? `-${alias}, ` : '';
  return `${short}${key.length === 1 ? '-' : '--'}${flagNameOf(key)}${valueName ? ` <${valueName}>` : ''}`;
}
