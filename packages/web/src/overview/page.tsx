import './overview.css';
import type { WireAutopilotHealth } from '@roost/shared/wire/operator';
import type { WireOverview } from '@roost/shared/wire/overview';
import type { WireNodePool } from '@roost/shared/wire/pool';
import { counted } from '@roost/shared/words';
import type { JSX } from 'preact';
import { useLive } from '../data/live.ts';
import { Loaded, Page, Problem, paths, Section, ToneIcon } from '../parts/index.ts';
import { usePools } from '../pools/standing.tsx';
import { describeTolerance, useServerHealth } from '../servers/health.ts';
import { FirstSteps } from './first-steps.tsx';
import { downNodeItems, poolItems, poolsUnderWay, serverItems } from './fleet-items.tsx';
import { Items } from './items.tsx';
import { jobItem } from './job-items.tsx';

export default function OverviewPage(): JSX.Element {
  const overview = useLive<WireOverview>('/overview?namespace=*', ['Job', 'Deployment', 'Allocation', 'Node'], {
    everyMs: 60_000,
  });
  const pools = usePools();
  const servers = useServerHealth(5000);
  // With no leader there is no overview, and the servers are then all that matters.
  const onlyServers = !overview.value && overview.error && servers.value ? serverItems(servers.value) : [];
  const sideError = overview.error ? undefined : (pools.error ?? servers.error);
  return (
    <Page title="Overview">
      {onlyServers.length > 0 && <Items items={onlyServers} />}
      {sideError && <Problem error={sideError} />}
      <Loaded live={overview}>
        {(value) => <Standing overview={value} pools={pools.value} servers={servers.value} />}
      </Loaded>
    </Page>
  );
}

interface StandingProps {
  readonly overview: WireOverview;
  readonly pools?: readonly WireNodePool[];
  readonly servers?: WireAutopilotHealth;
}

function Standing({ overview, pools, servers }: StandingProps): JSX.Element {
  const { Jobs, Counts } = overview;
  const attention = [
    ...(servers ? serverItems(servers) : []),
    ...Jobs.filter(({ Kind }) => Kind !== 'rolling').map(jobItem),
    ...downNodeItems(overview),
    ...poolItems(pools ?? []),
  ];
  const underWay = [...Jobs.filter(({ Kind }) => Kind === 'rolling').map(jobItem), ...poolsUnderWay(pools ?? [])];
  const isNew = Counts.Nodes === 0 || Counts.Jobs === 0;
  return (
    <>
      <Tallies overview={overview} servers={servers} />
      {attention.length > 0 && (
        <Section title="Needs attention">
          <Items items={attention} />
        </Section>
      )}
      {attention.length === 0 && pools && servers && !isNew && (
        <p class="card all-well good">
          <ToneIcon tone="good" /> Nothing needs your attention.
        </p>
      )}
      {underWay.length > 0 && (
        <Section title="Under way">
          <Items items={underWay} />
        </Section>
      )}
      {isNew && <FirstSteps counts={Counts} />}
    </>
  );
}

function Tallies({ overview: { Counts }, servers }: StandingProps): JSX.Element {
  const { Nodes, DownNodes, DrainingNodes } = Counts;
  const unready = [DownNodes && `${DownNodes} down`, DrainingNodes && `${DrainingNodes} draining`].filter(Boolean);
  const tallies = [
    ['Jobs', paths.jobs(), Counts.Jobs, `${counted(Counts.RunningAllocations, 'allocation')} running`],
    ['Nodes', paths.nodes(), Nodes, unready.join(', ') || (Nodes > 0 ? 'All ready' : 'None has joined')],
    ['Servers', paths.servers(), servers?.Servers.length ?? '–', servers ? describeTolerance(servers) : ''],
  ] as const;
  return (
    <div class="tallies">
      {tallies.map(([label, href, count, note]) => (
        <a key={label} class="card" href={href}>
          <span>{label}</span>
          <strong>{count}</strong>
          <span class="muted">{note}</span>
        </a>
      ))}
    </div>
  );
}
