import { commands, groupSummaries } from '../catalog.ts';

export interface Topic {
  readonly title: string;
  /** First words. Each has a line here, so that the overview loads no command. */
  readonly words: Readonly<Record<string, string>>;
}

export const firstSteps: readonly (readonly [call: string, outcome: string])[] = [
  ['roost dev', 'Run a whole cluster on this host. Then, in another terminal:'],
  ['roost job init', 'Write an example job'],
  ['roost job run example.nomad.hcl', 'Run it, and follow the rollout'],
  ['roost ui', 'See it in the browser'],
];

const topics: readonly Topic[] = [
  {
    title: 'Set up a cluster',
    words: {
      dev: 'Run a server and an agent in one process',
      server: 'Run a server, or list the servers',
      agent: 'Join this host to a server',
      ...groups('install'),
      uninstall: 'Remove that service',
      doctor: 'Check this host, and say how to fix it',
      ui: 'Open the web UI, signed in',
    },
  },
  { title: 'Run jobs', words: groups('job', 'deployment', 'alloc', 'service', 'var', 'volume', 'eval') },
  {
    title: 'Run Compose files and Kubernetes manifests',
    words: {
      apply: 'Create or update what files describe',
      create: 'Create a namespace, or what files describe',
      delete: 'Delete resources, by file or by name',
      get: 'List resources',
      describe: 'Show a resource in detail',
      edit: 'Change a job in your editor',
      scale: 'Change how many instances run',
      ...groups('set', 'rollout'),
      convert: 'Print such files as job files',
    },
  },
  {
    title: 'Look after hosts',
    words: { ...groups('node', 'pool'), label: 'Label nodes as kubectl does', patch: 'Change a pool as oc does' },
  },
  { title: 'Administer', words: groups('namespace', 'token', 'webhook', 'operator') },
];

/** Every first word, by topic. One that no topic has goes last, with its own summary. */
export async function loadTopics(): Promise<Topic[]> {
  const placed = new Set(topics.flatMap(({ words }) => Object.keys(words)));
  const rest = wordsAfter('').filter((word) => !placed.has(word));
  const described = await Promise.all(rest.map(async (word) => [word, await summaryOf(word)] as const));
  return [...topics, { title: 'Other', words: Object.fromEntries(described) }];
}

/** The words that can follow a group's name, or begin a command. */
export function wordsAfter(group: string): string[] {
  return [...new Set(commandsIn(group).flatMap((name) => name.slice(group.length).trim().split(' ', 1)))];
}

export function commandsIn(group: string): string[] {
  return [...commands.keys()].filter((name) => group === '' || name.startsWith(`${group} `));
}

export async function summaryOf(name: string): Promise<string> {
  return (await commands.get(name)?.())?.command.summary ?? groupSummaries.get(name) ?? '';
}

function groups(...names: string[]): Topic['words'] {
  return Object.fromEntries(names.map((name) => [name, groupSummaries.get(name) ?? '']));
}
