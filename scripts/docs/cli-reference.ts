import { commands, shortcuts } from '@roost/cli/catalog';
import { readFlags, serverFlags } from '@roost/cli/client/target';
import type { CommandSpec } from '@roost/cli/command';
import type { Flags } from '@roost/cli/flags';
import { flagUsage, usageOf } from '@roost/cli/help/command-help';
import { loadTopics } from '@roost/cli/help/topics';
import { fileFlags } from '@roost/cli/manifests/load-manifests';
import { code, generatedNote, page, plain, table } from './markdown.ts';

/** Flags that many commands share are described once. */
const sharedFlags: Readonly<Record<string, Flags>> = {
  'Connection flags': serverFlags,
  'Output flags': { json: readFlags.json, verbose: readFlags.verbose },
  'File flags': fileFlags,
};

export async function cliReference(): Promise<string> {
  const specs = await Promise.all([...commands].map(async ([name, load]) => [name, (await load()).command] as const));
  const topics = (await loadTopics()).map(({ title, words }) => ({
    title,
    members: Object.keys(words).flatMap((word) => specs.filter(([name]) => name.split(' ', 1)[0] === word)),
  }));
  const link = (name: string): string => `[${name}](#${anchorOf(name)})`;
  return page([
    generatedNote,
    '# CLI reference',
    '`-help` after a command prints the same. [The command line](cli.md) covers names, exit codes and finding the server.',
    table(
      ['To', 'Commands'],
      topics.map(({ title, members }) => [title, members.map(([name]) => link(name)).join(', ')]),
    ),
    `Shortcuts: ${[...shortcuts].map(([short, long]) => `${code(short)} is ${code(long)}`).join(', ')}.`,
    ...Object.entries(sharedFlags).flatMap(([title, flags]) => [`## ${title}`, flagList(flags, Object.keys(flags))]),
    ...topics.flatMap(({ title, members }) => [
      `## ${title}`,
      ...members.flatMap(([name, spec]) => entryOf(name, spec)),
    ]),
  ]);
}

function entryOf(name: string, spec: CommandSpec): string[] {
  const keys = Object.keys(spec.flags);
  const isIn = (shared: Flags, key: string): boolean =>
    shared[key]?.help === spec.flags[key]?.help && shared[key]?.valueName === spec.flags[key]?.valueName;
  const own = keys.filter((key) => !Object.values(sharedFlags).some((shared) => isIn(shared, key)));
  const mentions = Object.entries(sharedFlags).flatMap(([title, shared]) => {
    const link = `[${title.toLowerCase()}](#${anchorOf(title)})`;
    const taken = Object.keys(shared).filter((key) => isIn(shared, key));
    const lacking = Object.keys(shared).filter((key) => !taken.includes(key));
    const list = (some: string[]): string => some.map((key) => code(shortUsage(shared, key))).join(', ');
    if (taken.length === 0) return [];
    if (lacking.length === 0) return [link];
    return [taken.length > lacking.length ? `${link} except ${list(lacking)}` : `${list(taken)} of the ${link}`];
  });
  const items = [flagList(spec.flags, own), mentions.length > 0 && `- Shared: ${mentions.join('; ')}`];
  return [
    `### ${name}`,
    `${code(usageOf(name, spec))}: ${plain(`${spec.summary}. ${spec.details ?? ''}`.trim())}`,
    items.filter(Boolean).join('\n'),
    ['```sh', ...spec.examples, '```'].join('\n'),
  ];
}

function flagList(flags: Flags, keys: readonly string[]): string {
  return keys.map((key) => `- ${code(flagUsage(flags, key))}: ${plain(flags[key]?.help ?? '')}`).join('\n');
}

function shortUsage(flags: Flags, key: string): string {
  return flagUsage(flags, key).replace(/^-., | <.*/g, '');
}

function anchorOf(title: string): string {
  return title.toLowerCase().replaceAll(' ', '-');
}
