import type { WireNodePool } from '@roost/shared/wire/pool';
import type { JSX } from 'preact';
import { Badge, type Column, Command, Empty, Loaded, Page, paths, Table } from '../parts/index.ts';
import { NextWindow, PoolPage, PoolProgress } from './pool.tsx';
import { PauseAction, standingOf, usePools } from './standing.tsx';

export default function PoolsPage({ name }: { readonly name?: string }): JSX.Element {
  return name ? <PoolPage key={name} name={name} /> : <PoolList />;
}

function PoolList(): JSX.Element {
  return (
    <Page title="Pools">
      <Loaded live={usePools()}>
        {(pools) => (
          <>
            <Table columns={columns} rows={pools} keyOf={({ Name }) => Name} />
            {pools.length === 1 && (
              <Empty>
                <p>A pool updates its hosts a few at a time. To add a pool or a host config, apply its file:</p>
                <Command>roost apply -f FILE</Command>
              </Empty>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

const columns: readonly Column<WireNodePool>[] = [
  { label: 'Pool', cell: ({ Name }) => <a href={paths.pool(Name)}>{Name}</a> },
  { label: 'State', cell: (pool) => <Badge tone={standingOf(pool)[0]}>{standingOf(pool)[1]}</Badge> },
  { label: 'Nodes', cell: (pool) => <PoolProgress pool={pool} /> },
  { label: 'Window', cell: (pool) => <NextWindow pool={pool} /> },
  { label: '', cell: (pool) => <PauseAction pool={pool} />, isNumeric: true },
];
