import './servers.css';
import { parseDurationNs } from '@roost/shared/duration';
import type { WireAutopilotConfig, WireAutopilotHealth, WireServerHealth } from '@roost/shared/wire/operator';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { serverNowMs } from '../data/clock.ts';
import { useLive } from '../data/live.ts';
import {
  Badge,
  type Column,
  Command,
  Countdown,
  Facts,
  Loaded,
  Page,
  Section,
  Table,
  type Tone,
} from '../parts/index.ts';
import { describeTolerance, lacksSpare, nameOf, useServerHealth } from './health.ts';

export default function ServersPage(): JSX.Element {
  const health = useServerHealth(2000);
  const config = useLive<WireAutopilotConfig>('/operator/autopilot/configuration?stale', [], { everyMs: 30_000 });
  const { value } = health;
  return (
    <Page title="Servers" status={value && <Badge tone={toneOf(value)}>{describeTolerance(value)}</Badge>}>
      <Loaded live={health}>{(value) => <Servers health={value} />}</Loaded>
      <Section title="Autopilot">
        <Loaded live={config}>{(value) => <Settings config={value} />}</Loaded>
      </Section>
    </Page>
  );
}

function toneOf(health: WireAutopilotHealth): Tone {
  if (lacksSpare(health)) return 'warn';
  return health.FailureTolerance > 0 ? 'good' : 'idle';
}

function Servers({ health }: { readonly health: WireAutopilotHealth }): JSX.Element {
  const { Servers: servers, Voters } = health;
  const zones = [...new Set(servers.map(({ RedundancyZone }) => RedundancyZone))].sort();
  const unzoned = zones.length > 1 ? 'In no zone' : 'Members';
  return (
    <>
      <Section title="Failure tolerance">
        {servers.length === 1 ? (
          <>
            <p>
              One server is enough for many clusters: while it is away, nodes keep running what they have. To make
              changes through a failure too, run this on two more hosts, with the content of this server's{' '}
              <code>server.token</code>:
            </p>
            <Command>{`roost server --join https://${servers[0]?.Address} --token TOKEN`}</Command>
          </>
        ) : (
          <>
            <Facts
              facts={[
                ['Voters', Voters.length],
                ['Standbys', servers.length - Voters.length],
                ['May fail at once', health.FailureTolerance],
                ['May fail one by one', health.OptimisticFailureTolerance],
              ]}
            />
            <p>{health.Notes.join(' ')}</p>
          </>
        )}
      </Section>
      {zones.map((zone) => (
        <Section key={zone} title={zone ? `Zone ${zone}` : unzoned}>
          <div class="zone">
            <Table
              columns={columns}
              rows={servers.filter((each) => each.RedundancyZone === zone)}
              keyOf={({ ID }) => ID}
            />
          </div>
        </Section>
      ))}
    </>
  );
}

const tones = { stable: 'good', healthy: 'good', unhealthy: 'warn', failed: 'bad', dead: 'bad' } as const;

const columns: readonly Column<WireServerHealth>[] = [
  { label: 'Server', cell: (server) => <strong>{nameOf(server)}</strong> },
  { label: 'Role', cell: ({ Leader, Voter }) => (Leader && 'Leader') || (Voter ? 'Voter' : 'Standby') },
  { label: 'Health', cell: ({ Condition }) => <Badge tone={tones[Condition]}>{Condition}</Badge> },
  { label: 'Address', cell: ({ Address }) => <code>{Address}</code> },
  { label: 'Version', cell: ({ Version }) => Version },
  { label: 'Standing', cell: (server) => <Standing server={server} /> },
];

function Standing({ server }: { readonly server: WireServerHealth }): JSX.Element {
  const { Problem, Waiting, Leader, LastContact } = server;
  const untilMs = useMemo(() => {
    const leftNs = parseDurationNs(Waiting?.TimeLeft ?? '');
    return leftNs && serverNowMs() + leftNs / 1e6;
  }, [Waiting]);
  if (!Waiting) return <>{Problem || (Leader ? 'Takes every change' : `Heard from ${LastContact} ago`)}</>;
  if (Waiting.Reason !== 'stabilizing' || !untilMs) return <>{Waiting.Message}</>;
  return (
    <>
      It must stay healthy for another <Countdown untilMs={untilMs} />.
    </>
  );
}

function Settings({ config }: { readonly config: WireAutopilotConfig }): JSX.Element {
  return (
    <Facts
      facts={[
        ['Stable after', config.ServerStabilizationTime],
        ['Failed after', config.FailedServerThreshold],
        ['Dead after', config.DeadServerThreshold],
        ['Dead servers', config.CleanupDeadServers ? 'Removed' : 'Kept'],
        ['Redundancy zones', config.EnableRedundancyZones ? 'On' : 'Off'],
        ['Minimum quorum', config.MinQuorum || 'None'],
      ]}
    />
  );
}
