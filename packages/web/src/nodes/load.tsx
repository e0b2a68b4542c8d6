import type { WireHostUsage } from '@roost/shared/wire/client';
import type { JSX } from 'preact';
import { useLive } from '../data/live.ts';
import { useSamples } from '../data/samples.ts';
import { Chart, Facts, formatSpan, Loaded, Section, type Series } from '../parts/index.ts';
import { formatMiB, type NodeProps } from './standing.tsx';

const everyMs = 2000;
const keptMs = 10 * 60_000;
const bytesInMiB = 2 ** 20;
const bytesInGiB = 2 ** 30;

export function Load({ node }: NodeProps): JSX.Element {
  const live = useLive<WireHostUsage>(`/client/stats?node_id=${node.ID}`, [], { everyMs });
  const samples = useSamples(live.value, keptMs);
  const seriesOf = (label: string, measure: (usage: WireHostUsage) => number): Series[] => [
    { label, points: samples.map((usage) => [usage.Timestamp / 1e6, measure(usage)]) },
  ];
  return (
    <Section title="Load">
      <Loaded live={live}>
        {({ Memory, AllocDirStats: disk, Uptime, CPU }) => (
          <>
            <div class="columns">
              <Chart series={seriesOf('CPU', cpuPercentOf)} unit="%" max={100} />
              <Chart
                series={seriesOf('Memory', (usage) => usage.Memory.Used / bytesInGiB)}
                unit="GiB"
                max={Memory.Total / bytesInGiB}
              />
            </div>
            <Facts
              facts={[
                ['Cores', CPU.length],
                ['Memory available', formatMiB(Memory.Available / bytesInMiB)],
                ['Disk available', formatMiB(disk.Available / bytesInMiB)],
                ['Up for', formatSpan(Uptime * 1000)],
              ]}
            />
          </>
        )}
      </Loaded>
    </Section>
  );
}

function cpuPercentOf({ CPU }: WireHostUsage): number {
  return CPU.reduce((sum, { Total }) => sum + Total, 0) / (CPU.length || 1);
}
