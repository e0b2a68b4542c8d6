import { RoostError } from '@roost/shared/errors';
import { poolNameOf } from '@roost/shared/pool';
import { didYouMean } from '@roost/shared/suggest';
import { isClusterWide } from '@roost/shared/wire/apply';
import type { WireRolloutStub } from '@roost/shared/wire/rollout';
import { shellWord } from '@roost/shared/words';
import { type Api, connect, withQuery } from '../client/api.ts';
import { namespaceOf, serverFlags } from '../client/target.ts';
import type { FlagValues } from '../flags.ts';
import { type Kind, nounOf, parseResourceNames, unknownKind } from '../resource-name.ts';
import { inform } from '../terminal/output.ts';
import { allNamespacesFlag, selectorFlag } from './flags.ts';
import { type Item, listings } from './listings.ts';
import { parseSelector } from './selector.ts';

export const searchFlags = { selector: selectorFlag, allNamespaces: allNamespacesFlag, ...serverFlags };

/** What `get` or `describe` was asked for. */
export interface Search {
  readonly api: Api;
  /** `*` for all. */
  readonly namespace: string;
  readonly wanted: readonly Wanted[];
}

export interface Wanted {
  readonly kind: Kind;
  /** Empty for all. */
  readonly names: readonly string[];
  /** The user wrote no kind, so a name that is unknown may be a misspelt one. */
  readonly isBare: boolean;
  passes(item: Item): boolean;
}

const labelled: readonly Kind[] = [
  'Deployment',
  'DaemonSet',
  'StatefulSet',
  'CronJob',
  'Job',
  'Pod',
  'Namespace',
  'Node',
  'MachineConfig',
];

export async function openSearch(flags: FlagValues<typeof searchFlags>, words: readonly string[]): Promise<Search> {
  const isAll = words.length === 1 && words[0] === 'all';
  const resources = parseResourceNames(
    isAll ? ['pods,services,deployments,daemonsets,statefulsets,cronjobs,jobs'] : words,
  );
  const hasLabels = parseSelector(flags.selector ?? '');
  const wanted = [...new Set(resources.map(({ kind }) => kind))].map((kind): Wanted => {
    if (flags.selector && !labelled.includes(kind) && !isAll) {
      throw new RoostError('unsupported', `Roost cannot select ${nounOf(kind)}s by their labels.`, {
        hint: 'Name them instead.',
      });
    }
    const typed = resources.flatMap((each) => (each.kind === kind && each.name !== undefined ? [each.name] : []));
    const names = kind === 'MachineConfigPool' ? typed.map(poolNameOf) : typed;
    // In "all", a service or system job is already listed under its other name.
    const isRepeat = (item: Item): boolean =>
      isAll && item.kind === 'Job' && (item.wire as WireRolloutStub).Kind !== 'Job';
    const passes = (item: Item): boolean =>
      hasLabels(item.labels) && !isRepeat(item) && (names.length === 0 || names.includes(item.name));
    return { kind, names, passes, isBare: typed[0] === words[0] };
  });
  const namespace = flags.allNamespaces ? '*' : (namespaceOf(flags, process.env) ?? 'default');
  return { api: await connect({ ...flags, namespace }), namespace, wanted };
}

/** One list for each kind that has any. A name that nothing has is an error. */
export async function findItems({ api, wanted }: Search): Promise<Item[][]> {
  const lists = await Promise.all(
    wanted.map(async (each) => {
      const { route, itemsOf } = listings[each.kind];
      const items = itemsOf(await api.get<never>(route));
      const missing = each.names.find((name) => !items.some((item) => item.name === name));
      if (missing !== undefined) throw await notFound(api, each, missing, items);
      return items.filter(each.passes);
    }),
  );
  return lists.filter((items) => items.length > 0);
}

export function reportNothingFound({ namespace, wanted }: Search): void {
  const isEverywhere = namespace === '*' || wanted.every(({ kind }) => isClusterWide(kind) || kind === 'Node');
  inform([isEverywhere ? 'No resources found' : `No resources found in ${namespace} namespace.`]);
}

async function notFound(api: Api, { kind, isBare }: Wanted, name: string, items: readonly Item[]): Promise<RoostError> {
  const { route, itemsOf } = listings[kind];
  const everywhere = itemsOf(await api.get<never>(withQuery(route, { namespace: '*' })));
  const elsewhere = everywhere.find((item) => item.name === name)?.namespace;
  const nearest = elsewhere
    ? `There is one in another namespace: add -n ${shellWord(elsewhere)}`
    : didYouMean(
        name,
        items.map((item) => item.name),
      );
  if (isBare && !nearest) {
    const message = `No job and no kind of resource is called ${JSON.stringify(name)}.`;
    return new RoostError('not-found', message, { hint: unknownKind(name).hint });
  }
  const hint = nearest ?? `List them: roost get ${nounOf(kind)}s`;
  return new RoostError('not-found', `${nounOf(kind)} ${JSON.stringify(name)} not found.`, { hint });
}
