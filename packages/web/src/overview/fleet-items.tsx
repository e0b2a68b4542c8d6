import type { WireAutopilotHealth } from '@roost/shared/wire/operator';
import type { WireOverview } from '@roost/shared/wire/overview';
import type { WireNodePool } from '@roost/shared/wire/pool';
import { counted } from '@roost/shared/words';
import { Ago, paths } from '../parts/index.ts';
import { PauseAction, RetryAction, standingOf } from '../pools/standing.tsx';
import { lacksSpare, nameOf } from '../servers/health.ts';
import { type Item, LinkButton } from './items.tsx';

export function downNodeItems({ DownNodes, Counts }: WireOverview): Item[] {
  const down = { tone: 'bad', state: 'Node down' } as const;
  const items: Item[] = DownNodes.map(({ ID, Name, SinceMs }) => ({
    ...down,
    key: `node ${ID}`,
    name: Name,
    href: paths.node(ID),
    detail: (
      <>
        It went down <Ago atMs={SinceMs} />. Check the host and its agent.
      </>
    ),
    actions: <LinkButton href={paths.node(ID)} label="See what it ran" />,
  }));
  const more = Counts.DownNodes - DownNodes.length;
  if (more === 0) return items;
  const href = `${paths.nodes()}?q=down`;
  const detail = 'When so many go at once, check the network first.';
  return [...items, { ...down, key: 'nodes', name: counted(more, 'more node'), href, detail }];
}

export function poolItems(pools: readonly WireNodePool[]): Item[] {
  return pools.filter(needsOperator).map((pool) => ({
    ...poolItem(pool),
    actions: (
      <>
        {pool.Status.Degraded && <RetryAction pool={pool} />}
        {pool.Paused && <PauseAction pool={pool} />}
        <LinkButton href={paths.pool(pool.Name)} label="See why" />
      </>
    ),
  }));
}

export function poolsUnderWay(pools: readonly WireNodePool[]): Item[] {
  return pools
    .filter((pool) => !pool.Status.Updated && !needsOperator(pool))
    .map((pool) => ({
      ...poolItem(pool),
      progress: { done: pool.Status.UpdatedMachineCount, total: pool.Status.MachineCount, word: 'updated' },
    }));
}

function needsOperator({ Status }: WireNodePool): boolean {
  return Status.Degraded || Status.Notes.some(({ NeedsOperator }) => NeedsOperator);
}

function poolItem(pool: WireNodePool): Item {
  const { Notes } = pool.Status;
  const [tone, state] = standingOf(pool);
  const detail = (Notes.find(({ NeedsOperator }) => NeedsOperator) ?? Notes[0])?.Message;
  return { key: `pool ${pool.Name}`, tone, state, name: `Pool ${pool.Name}`, href: paths.pool(pool.Name), detail };
}

export function serverItems(health: WireAutopilotHealth): Item[] {
  const href = paths.servers();
  const actions = <LinkButton href={href} label="See the servers" />;
  const unhealthy = health.Servers.filter(({ Healthy }) => !Healthy).map(
    (server): Item => ({
      key: `server ${server.ID}`,
      tone: 'bad',
      state: `Server ${server.Condition}`,
      name: nameOf(server),
      href,
      detail: server.Problem,
      actions,
    }),
  );
  if (!lacksSpare(health)) return unhealthy;
  const detail = health.Notes.join(' ');
  return [
    { key: 'servers', tone: 'warn', state: 'No spare server', name: 'Servers', href, detail, actions },
    ...unhealthy,
  ];
}
