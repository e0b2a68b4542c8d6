import { createHash } from 'node:crypto';
import { type HostContent, strongestOf } from '@roost/shared/host-update';
import { type HostConfig, type Pool, roleLabel, type Selector } from '@roost/shared/pool';
import { compareText } from '@roost/shared/text-order';
import { canonicalJson } from '../state/canonical.ts';
import type { Rendering } from './records.ts';
import { selects } from './selector.ts';

export const emptyContent: HostContent = {
  serial: 0,
  files: [],
  units: [],
  updates: [],
  verifications: [],
  reboot: 'never',
};

/** `hashOf(emptyContent)`. Every node that was never updated has it, so it must not change. */
export const emptyHash = 'b553d75a5012ace8e39d08db3e651056';

export function configSelectorOf({ name, configSelector }: Pool): Selector {
  const values = name === 'default' ? ['worker', 'default'] : [name];
  return configSelector ?? { labels: {}, expressions: [{ key: roleLabel, operator: 'In', values }] };
}

/** In the order in which they merge. */
export function configsOf(pool: Pool, configs: Iterable<HostConfig>): HostConfig[] {
  const selector = configSelectorOf(pool);
  return [...configs].filter(({ labels }) => selects(selector, labels)).sort((a, b) => compareText(a.name, b.name));
}

/** The later config wins for each path or unit. Every command runs, and the strongest wish to reboot holds. */
export function render(configs: readonly HostConfig[], serial: number): HostContent {
  if (configs.length === 0) return emptyContent;
  const commandsOf = (kind: 'update' | 'verify'): HostContent['updates'] =>
    configs.flatMap(({ name, [kind]: command }) => (command ? [{ ...command, source: name }] : []));
  return {
    serial,
    files: lastOfEach(configs.flatMap(({ files }) => files.map((file) => [file.path, file] as const))),
    units: lastOfEach(configs.flatMap(({ units }) => units.map((unit) => [unit.name, unit] as const))),
    updates: commandsOf('update'),
    verifications: commandsOf('verify'),
    reboot: strongestOf(configs.map(({ reboot }) => reboot)),
  };
}

export function hashOf(content: HostContent | Rendering['upgrade']): string {
  return createHash('sha256').update(canonicalJson(content)).digest('hex').slice(0, 32);
}

export function renderedName(pool: string, hash: string): string {
  return `rendered-${pool}-${hash}`;
}

function lastOfEach<Item>(entries: readonly (readonly [string, Item])[]): Item[] {
  return [...new Map(entries)].sort(([a], [b]) => compareText(a, b)).map(([, item]) => item);
}
