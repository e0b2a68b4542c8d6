import { RoostError } from '@roost/shared/errors';
import { watch } from '../client/watch.ts';
import { defineCommand, exitCodes } from '../command.ts';
import { aliased, choice, type FlagValues, refuseTogether, toggle } from '../flags.ts';
import { formatAge } from '../kubectl/age.ts';
import { jsonFlags } from '../kubectl/flags.ts';
import { type Item, listings } from '../kubectl/listings.ts';
import { findItems, openSearch, reportNothingFound, type Search, searchFlags } from '../kubectl/search.ts';
import { formatLabels } from '../kubectl/selector.ts';
import { formatResourceName } from '../resource-name.ts';
import { type Cell, table } from '../terminal/layout.ts';
import { inform, type Line, print, printJson } from '../terminal/output.ts';

const formatFlags = {
  output: aliased('o', choice('format', ['wide', 'yaml', 'json', 'name'], 'another form')),
  json: jsonFlags.json,
  noHeaders: toggle('leave out the headings'),
  showLabels: toggle('add a column of labels'),
};
type Format = FlagValues<typeof formatFlags>;

export const command = defineCommand({
  summary: 'List resources as kubectl does',
  details:
    'The kinds are deployments, daemonsets, jobs, pods, services, configmaps, secrets, namespaces, nodes, ' +
    'machineconfigpools (mcp), machineconfigs (mc), clusterversion and all.',
  args: '<resource...>',
  flags: { ...formatFlags, watch: aliased('w', toggle('keep printing those that change')), ...searchFlags },
  examples: ['roost get deployments', 'roost get pods -n shop -l tier=app -o wide', 'roost get deployment/web -o yaml'],
  async run(flags, ...words): Promise<number> {
    refuseTogether({ '-json': flags.json, '-o': flags.output });
    if (words.length === 1 && /^clusterversions?$/.test(words[0] ?? '')) {
      return (await import('../kubectl/cluster-version.ts')).showClusterVersion(flags);
    }
    const search = await openSearch(flags, words);
    const lists = await findItems(search);
    if (flags.watch) await follow(search, flags);
    else if (isData(flags)) await printData(search, lists.flat(), flags);
    else if (lists.length === 0) reportNothingFound(search);
    else {
      const gap = flags.output === 'name' ? [] : [''];
      print(lists.flatMap((items, at) => [...(at > 0 ? gap : []), ...linesOf(search, items, flags)]));
    }
    return exitCodes.ok;
  },
});

async function printData({ api, wanted }: Search, items: readonly Item[], { json, output }: Format): Promise<void> {
  const values: unknown[] = [];
  for (const item of items) values.push(json ? item.wire : await item.toObject(api));
  const isOne = values.length === 1 && wanted.every(({ names }) => names.length === 1);
  const value = isOne ? values[0] : json ? values : { apiVersion: 'v1', kind: 'List', items: values };
  if (output !== 'yaml') return printJson(value);
  const { toYaml } = await import('@roost/jobspec/edit/manifest');
  print(toYaml(value).trimEnd().split('\n'));
}

/** The columns are wide enough for `neighbours` too, so that what a watch adds later lines up. */
function linesOf(search: Search, items: readonly Item[], format: Format, neighbours: readonly Item[] = []): Line[] {
  if (format.output === 'name') return items.map(({ kind, name }) => formatResourceName(kind, name));
  const rows = [...items, ...neighbours].map((item) => rowOf(search, item, format));
  const cells = rows.map((row) => Object.values(row).map((cell) => (cell === '' ? '<none>' : cell)));
  return table(Object.keys(rows[0] ?? {}), cells).slice(format.noHeaders ? 1 : 0, items.length + 1);
}

function rowOf({ namespace, wanted }: Search, item: Item, format: Format): Record<string, Cell> {
  return {
    ...(namespace === '*' && item.namespace && { NAMESPACE: item.namespace }),
    NAME: wanted.length > 1 ? formatResourceName(item.kind, item.name) : item.name,
    ...item.columns,
    ...(item.createTime !== undefined && { AGE: formatAge(item.createTime, Date.now()) }),
    ...(format.output === 'wide' && item.wideColumns),
    ...(format.showLabels && { LABELS: formatLabels(item.labels) }),
  };
}

/** Prints each resource now, and again whenever it reads differently, until the user interrupts. */
async function follow(search: Search, format: Format): Promise<void> {
  const [wanted, ...others] = search.wanted;
  if (!wanted || others.length > 0) throw new RoostError('invalid', '-watch takes one kind of resource at a time.');
  const { route, itemsOf } = listings[wanted.kind];
  const lookOf = (item: Item): string => JSON.stringify([item.namespace, item.name, item.columns, item.wideColumns]);
  const onOutage = (): void => inform(['Lost the server. Trying again…']);
  let seen = new Set<string>();
  let noHeaders = format.noHeaders;
  for await (const answer of watch<never>(search.api, route, { signal: new AbortController().signal, onOutage })) {
    const items = itemsOf(answer).filter(wanted.passes);
    const changed = items.filter((item) => !seen.has(lookOf(item)));
    seen = new Set(items.map(lookOf));
    if (changed.length === 0) continue;
    if (isData(format)) await printData(search, changed, format);
    else print(linesOf(search, changed, { ...format, noHeaders }, items));
    noHeaders = true;
  }
}

function isData({ json, output }: Format): boolean {
  return json === true || output === 'json' || output === 'yaml';
}
