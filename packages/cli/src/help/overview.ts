import { groupSummaries, shortcuts } from '../catalog.ts';
import { section } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';
import { columns, paragraph } from './text.ts';
import { commandsIn, firstSteps, loadTopics, summaryOf } from './topics.ts';

/** What `roost` alone prints. */
export async function overview(): Promise<Line[]> {
  const topics = await loadTopics();
  const width = Math.max(...topics.flatMap(({ words }) => Object.keys(words).map((word) => word.length)));
  const short = [...shortcuts.keys()].filter((name) => /^\w+$/.test(name));
  return [
    'Roost is a container orchestrator for homelabs and edge sites.',
    '',
    'Usage: roost <command> [flags] [arguments]',
    ...section('Start here:', columns(firstSteps)),
    ...topics.flatMap(({ title, words }) => section(`${title}:`, columns(Object.entries(words), width))),
    '',
    ...paragraph(`These need no "job" or "alloc" before them: ${short.join(', ')}.`),
    'See flags and examples: roost help <command>. List every command: roost help all',
  ];
}

/** Lists a group's commands, or with no group all of them. */
export async function groupHelp(group: string): Promise<Line[]> {
  const rows = await Promise.all(
    commandsIn(group).map(async (name) => [name.slice(group.length).trim(), await summaryOf(name)] as const),
  );
  const summary = groupSummaries.get(group);
  const call = `${group} <command>`.trim();
  return [
    `Usage: roost ${call} [flags] [arguments]`,
    ...(summary ? ['', ...paragraph(`${summary}.`)] : []),
    ...section('Commands:', columns(rows)),
    '',
    `See flags and examples: roost help ${call}`,
  ];
}
