import { partsOfJobKey } from '@roost/shared/job';
import type { WireSearchResponse } from '@roost/shared/wire/search';
import * as v from 'valibot';
import { poolNames } from '../../pools/lookup.ts';
import type { State } from '../../state/state.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route } from '../route.ts';
import { listFilter } from '../scope.ts';

export const searchRoutes: readonly Route[] = [
  { method: 'PUT', path: '/v1/search', access: 'read', summary: 'Find ids by their start', handle: search },
];

const contexts = ['jobs', 'allocs', 'deployment', 'evals', 'nodes', 'node_pools'] as const;
const searchSchema = v.object({ Prefix: v.string(), Context: v.picklist(['all', ...contexts]) });
const maxMatches = 20;

async function search({ cluster, request, query }: Call): Promise<Reply> {
  const { Prefix, Context } = await readBody(request, searchSchema);
  const passes = listFilter(query);
  const wanted = Context === 'all' ? contexts : [Context];
  const found = await cluster.read(({ state }) =>
    wanted.map((context) => ({ context, ids: idsIn(state, context, passes).filter((id) => id.startsWith(Prefix)) })),
  );
  return json({
    Matches: Object.fromEntries(found.map(({ context, ids }) => [context, ids.sort().slice(0, maxMatches)])),
    Truncations: Object.fromEntries(found.map(({ context, ids }) => [context, ids.length > maxMatches])),
  } satisfies WireSearchResponse);
}

function idsIn(state: State, context: (typeof contexts)[number], passes: ReturnType<typeof listFilter>): string[] {
  switch (context) {
    case 'nodes':
      return [...state.table('nodes').keys()];
    case 'node_pools':
      return ['all', ...poolNames(state)];
    case 'jobs':
      return [...state.table('jobs').keys()]
        .map(partsOfJobKey)
        .flatMap(({ namespace, jobId }) => (passes(namespace, jobId) ? [jobId] : []));
    case 'evals':
      return [...state.table('evaluations').values()].flatMap(({ namespace, id }) =>
        passes(namespace, id) ? [id] : [],
      );
    case 'allocs':
    case 'deployment':
      return [...state.table(context === 'allocs' ? 'allocations' : 'deployments').values()].flatMap(
        ({ jobKey, id }) => (passes(partsOfJobKey(jobKey).namespace, id) ? [id] : []),
      );
  }
}
