import type { WireAllocation } from '@roost/shared/wire/allocation';
import type { WireAllocationUsage } from '@roost/shared/wire/client';
import type { VNode } from 'preact';
import { useLive } from '../data/live.ts';
import { useSamples } from '../data/samples.ts';
import { Chart, Problem, Section, type Series } from '../parts/index.ts';

const everyMs = 2000;
const keptMs = 5 * 60_000;

export function Usage({ allocation: { ID, Resources } }: { readonly allocation: WireAllocation }): VNode {
  const { value, error } = useLive<WireAllocationUsage>(`/client/allocation/${ID}/stats`, [], { everyMs });
  const samples = useSamples(value, keptMs);
  const inUse = (of: (usage: WireAllocationUsage['ResourceUsage']) => number): Series[] => [
    { label: 'In use', points: samples.map(({ Timestamp, ResourceUsage }) => [Timestamp / 1e6, of(ResourceUsage)]) },
  ];
  return (
    <>
      {error && <Problem error={error} />}
      <div class="columns">
        <Section title="CPU" actions={<span class="muted">{Resources.CPU} MHz reserved</span>}>
          <Chart unit="MHz" max={Resources.CPU} series={inUse(({ CpuStats }) => CpuStats.TotalTicks)} />
        </Section>
        <Section title="Memory" actions={<span class="muted">{Resources.MemoryMB} MiB reserved</span>}>
          <Chart unit="MiB" max={Resources.MemoryMB} series={inUse(({ MemoryStats }) => MemoryStats.Usage / 2 ** 20)} />
        </Section>
      </div>
    </>
  );
}
