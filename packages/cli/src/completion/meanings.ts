import { roles } from '@roost/shared/wire/token';
import type { Listed } from './live-names.ts';
import type { PartialCall } from './read-call.ts';

/** What a word stands for: a path, one of a few words, or something that the server lists. */
export type Meaning = 'files' | 'folders' | readonly string[] | Listed;

/**
 * By what the help calls an argument or a flag's value, so a new command that uses these words needs no entry.
 * An entry that starts with a command or its group wins there.
 */
const placeholders: Readonly<Record<string, Meaning>> = {
  file: 'files',
  files: 'files',
  path: 'files',
  source: 'files',
  'payload-file': 'files',
  folder: 'folders',
  role: roles,
  signal: ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGKILL', 'SIGUSR1', 'SIGUSR2', 'SIGTERM'],
  job: 'jobs',
  version: 'versions',
  group: 'groups',
  task: 'tasks',
  allocation: 'allocations',
  'deployment-or-job': 'deployments',
  evaluation: 'evaluations',
  node: 'nodes',
  'node-or-label': 'nodes',
  server: 'servers',
  pool: 'pools',
  'pool config': 'renderedConfigs',
  namespace: 'namespaces',
  resource: 'resources',
  'resource-and-images': 'resources',
  'label node-or-label': 'resources',
  'create namespace': ['namespace'],
  'alloc fs path': [],
  'server version': [],
  'install version': [],
  'uninstall role': ['server', 'agent'],
  'namespace name': 'namespaces',
  'service name': 'services',
  'token name': 'tokens',
  'token create name': [],
  'volume name': 'volumes',
  'webhook name': 'webhooks',
  'var path': 'variables',
  'var prefix': 'variables',
};

/** Flags whose value is only called a name or a number. */
const flagKeys: Readonly<Record<string, Meaning>> = {
  namespace: 'namespaces',
  nodePool: 'pools',
  group: 'groups',
  task: 'tasks',
  version: 'versions',
  diffVersion: 'versions',
};

export function meaningOfFlag({ name, spec }: PartialCall, key: string): Meaning | undefined {
  const flag = spec?.flags[key];
  if (!flag) return key === 'caCert' ? 'files' : flagKeys[key];
  if (!flag.valueName) return flag.choices ?? ['true', 'false'];
  return flag.choices ?? flagKeys[key] ?? (flag.valueName === 'name' ? [] : meaningOf(name, flag.valueName));
}

export function meaningOfArgument({ name, spec, args, flags }: PartialCall): Meaning | undefined {
  const all = spec?.args?.match(/[^<>[\] ]+/g) ?? [];
  const placeholder = (all[args.length] ?? all.find((each) => each.endsWith('...')))?.replace('...', '');
  if (placeholder === undefined) return undefined;
  if (placeholder.includes('|')) return placeholder.split('|');
  // As in Nomad, -job makes the first argument a job's name.
  return flags.job === 'true' && args.length === 0 ? 'jobs' : meaningOf(name, placeholder);
}

function meaningOf(command: string, placeholder: string): Meaning | undefined {
  const keys = [`${command} ${placeholder}`, `${command.split(' ', 1)} ${placeholder}`, placeholder];
  return keys.map((key) => placeholders[key]).find((meaning) => meaning !== undefined);
}
