import { RoostError } from '@roost/shared/errors';
import { poolNameOf } from '@roost/shared/pool';
import { didYouMean } from '@roost/shared/suggest';
import type { WireNodeStub } from '@roost/shared/wire/node';
import type { WireNodePool, WirePoolNode, WirePoolProgress } from '@roost/shared/wire/pool';
import type { Api } from '../client/api.ts';

export function poolRoute(name: string, suffix = ''): string {
  return `/node/pool/${encodeURIComponent(name)}${suffix}`;
}

/** "all" has no rollout of its own, so a script that waited for it would be told at once that it is updated. */
export async function findPool(api: Api, word: string): Promise<WireNodePool> {
  if (word !== 'all') return findPoolOrAll(api, word);
  throw new RoostError('invalid', '"all" only lets a job run in every pool. It has no settings and no rollout.', {
    hint: 'Name one of the others: roost pool list',
  });
}

/** By its whole name only: a start that fits "edge-2" must not reboot its hosts. */
export async function findPoolOrAll(api: Api, word: string): Promise<WireNodePool> {
  const pools = await api.get<WireNodePool[]>('/node/pools');
  const pool = pools.find(({ Name }) => Name === poolNameOf(word));
  if (pool) return pool;
  const names = pools.map(({ Name }) => Name);
  throw new RoostError('not-found', `No pool is called ${JSON.stringify(word)}.`, {
    hint: didYouMean(word, names) ?? 'List them: roost pool list',
  });
}

/** Nomad's "all" stands for every node, and updates none. */
export function withoutAll(pools: readonly WireNodePool[]): WireNodePool[] {
  return pools.filter(({ Name }) => Name !== 'all');
}

/** Where each of these nodes stands in its pool's rollout, by id. */
export async function findUpdates(api: Api, nodes: readonly WireNodeStub[]): Promise<Map<string, WirePoolNode>> {
  const names = [...new Set(nodes.map(({ NodePool }) => NodePool))];
  const membersOf = (name: string): Promise<readonly WirePoolNode[]> =>
    api.get<WirePoolProgress>(poolRoute(name, '/progress')).then(
      ({ Nodes }) => Nodes,
      (error: unknown) => {
        // The pool may have been deleted since the nodes were listed.
        if (error instanceof RoostError && error.code === 'not-found') return [];
        throw error;
      },
    );
  return new Map((await Promise.all(names.map(membersOf))).flat().map((node) => [node.ID, node]));
}
