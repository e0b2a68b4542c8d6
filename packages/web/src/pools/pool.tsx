import type { WireNodePool, WirePoolNode, WirePoolProgress } from '@roost/shared/wire/pool';
import type { JSX } from 'preact';
import { useNow } from '../data/live.ts';
import {
  Action,
  Ago,
  Badge,
  type Column,
  Command,
  Countdown,
  Empty,
  Facts,
  Loaded,
  Page,
  Progress,
  paths,
  Section,
  Table,
} from '../parts/index.ts';
import { Tags } from '../parts/tags.tsx';
import { PauseAction, type PoolProps, RetryAction, standingOf, steer, usePoolData } from './standing.tsx';

export function PoolPage({ name }: { readonly name: string }): JSX.Element {
  const live = usePoolData<WirePoolProgress>(`/node/pool/${encodeURIComponent(name)}/progress`);
  const pool = live.value?.Pool;
  return (
    <Page
      title={name}
      crumbs={[{ label: 'Pools', href: paths.pools() }]}
      status={pool && <Badge tone={standingOf(pool)[0]}>{standingOf(pool)[1]}</Badge>}
      actions={
        pool && (
          <>
            {pool.Status.Degraded && <RetryAction pool={pool} />}
            <PauseAction pool={pool} />
          </>
        )
      }
    >
      <Loaded live={live}>
        {({ Pool, Nodes, History }) => (
          <>
            <Summary pool={Pool} />
            <Outputs nodes={Nodes} />
            <Section title="Nodes, in the order of their turns">
              <Table
                columns={nodeColumns(Pool)}
                rows={Nodes}
                keyOf={({ ID }) => ID}
                empty={<Empty>No node is in this pool. Give one a label that the pool selects, on its page.</Empty>}
              />
            </Section>
            <Section title="Configs">
              {History.some((config) => partsOf(config).length > 0) ? (
                <Table columns={historyColumns(Pool)} rows={History} keyOf={({ Name }) => Name} />
              ) : (
                <Empty>
                  <p>It selects no host config. To change its hosts' files, units or packages, apply one:</p>
                  <Command>roost apply -f FILE</Command>
                </Empty>
              )}
            </Section>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Summary({ pool }: PoolProps): JSX.Element {
  const { Notes } = pool.Status;
  const windows = pool.Windows.map(({ Cron, Duration, TimeZone }) => `${Cron} for ${Duration} ${TimeZone}`);
  return (
    <Section title="Progress">
      {pool.Description && <p class="muted">{pool.Description}</p>}
      <PoolProgress pool={pool} />
      {Notes.length > 0 && (
        <div class={`notice ${Notes.some(({ NeedsOperator }) => NeedsOperator) ? 'warn' : 'idle'}`}>
          {Notes.map(({ Message, Hint }) => (
            <p key={Message}>
              {Message} <span class="muted">{Hint}</span>
            </p>
          ))}
        </div>
      )}
      <Facts
        facts={[
          ['Window', <NextWindow key="next" pool={pool} />],
          ['Schedule', windows.length > 0 && <Tags tags={windows} />],
          ['Roost', pool.Status.TargetVersion],
          ['Nodes at once', pool.MaxUnavailable],
          ['Selects', pool.NodeSelector],
          ['After', pool.After.length > 0 && `${pool.After.join(', ')}, and a soak of ${pool.Soak}`],
          ['Step timeout', pool.StepTimeout],
        ]}
      />
    </Section>
  );
}

export function PoolProgress({ pool }: PoolProps): JSX.Element {
  const { UpdatedMachineCount: done, MachineCount: total } = pool.Status;
  if (total === 0) return <span class="muted">No nodes</span>;
  return (
    <div>
      {done} of {total} updated
      <Progress value={done} max={total} tone={standingOf(pool)[0]} label={`Progress of ${pool.Name}`} />
    </div>
  );
}

export function NextWindow({ pool }: PoolProps): JSX.Element {
  const nowMs = useNow();
  const { Window } = pool.Status;
  if (!Window) return <>{pool.Windows.length > 0 ? 'Never opens' : 'Any time'}</>;
  const isOpen = Window.OpensAtMs <= nowMs;
  const atMs = isOpen ? Window.ClosesAtMs : Window.OpensAtMs;
  return (
    <>
      {isOpen ? 'Closes in' : 'Opens in'} <Countdown untilMs={atMs} />
      <div class="muted">{new Date(atMs).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' })}</div>
    </>
  );
}

const mostOpen = 3;

function Outputs({ nodes }: { readonly nodes: readonly WirePoolNode[] }): JSX.Element | null {
  const troubled = nodes.filter(({ Output }) => Output);
  if (troubled.length === 0) return null;
  return (
    <Section title="Output of failed steps">
      {troubled.map(({ ID, Name, Step, Output }, at) => (
        <details key={ID} open={at < mostOpen}>
          <summary>
            {Name}: {Step}
          </summary>
          <pre class="notice bad">{Output}</pre>
        </details>
      ))}
    </Section>
  );
}

const tones = {
  updated: 'good',
  waiting: 'idle',
  blocked: 'warn',
  updating: 'busy',
  degraded: 'bad',
  skipped: 'idle',
} as const;

function nodeColumns(pool: WireNodePool): Column<WirePoolNode>[] {
  const actions = ({ ID, Name, State }: WirePoolNode): JSX.Element => (
    <>
      {(State === 'degraded' || State === 'skipped') && (
        <Action level="operator" label="Retry" run={steer(pool, { Action: 'retry', Nodes: [ID] })} />
      )}{' '}
      {(State === 'degraded' || State === 'blocked') && (
        <Action
          level="operator"
          label="Skip"
          confirm={`Leave “${Name}” as it is, and let it take work again? The pool goes on without it until its config changes.`}
          run={steer(pool, { Action: 'skip', Nodes: [ID] })}
        />
      )}
    </>
  );
  return [
    { label: 'Node', cell: ({ ID, Name }) => <a href={paths.node(ID)}>{Name}</a> },
    { label: 'State', cell: ({ State }) => <Badge tone={tones[State]}>{State}</Badge> },
    {
      label: 'Step',
      cell: ({ Step, SinceMs, Reason }) => (
        <>
          {Step && (
            <p>
              {Step}, begun <Ago atMs={SinceMs} />
            </p>
          )}
          {Reason && <p class="muted">{Reason}</p>}
        </>
      ),
    },
    { label: 'Version', cell: ({ Version }) => Version },
    { label: 'Config', cell: ({ Config }) => <ConfigName name={Config} /> },
    { label: '', cell: actions, isNumeric: true },
  ];
}

function ConfigName({ name }: { readonly name: string }): JSX.Element {
  return <code title={name}>{shortHashOf(name)}</code>;
}

/** The start of a rendered config's hash, which `roost pool rollback` takes too. */
function shortHashOf(name: string): string {
  return name.slice(name.lastIndexOf('-') + 1).slice(0, 8);
}

function partsOf({ Sources, Version }: WirePoolProgress['History'][number]): string[] {
  return Version ? [...Sources, `Roost ${Version}`] : [...Sources];
}

function historyColumns(pool: WireNodePool): Column<WirePoolProgress['History'][number]>[] {
  return [
    { label: 'Config', cell: ({ Name }) => <ConfigName name={Name} /> },
    { label: 'Made of', cell: (config) => (partsOf(config).length > 0 ? <Tags tags={partsOf(config)} /> : 'Nothing') },
    { label: 'Created', cell: ({ CreateTimeMs }) => <Ago atMs={CreateTimeMs} /> },
    {
      label: '',
      isNumeric: true,
      cell: ({ Name }) =>
        Name === pool.Status.TargetConfig ? (
          <Badge tone="good">Target</Badge>
        ) : (
          <Action
            level="operator"
            label="Roll back"
            confirm={`Take the hosts of “${pool.Name}” to the config ${shortHashOf(Name)}? They may be drained and rebooted in turn.`}
            run={steer(pool, { Action: 'rollback', Config: Name })}
          />
        ),
    },
  ];
}
