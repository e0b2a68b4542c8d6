import type { WireAllocation } from '@roost/shared/wire/allocation';
import type { WireAllocationUsage } from '@roost/shared/wire/client';
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useLive } from '../data/live.ts';
import { Chart, Problem, Section, type Series } from '../parts/index.ts';

const everyMs = 2000;
const keptMs = 5 * 60_000;

/** Nothing stores these figures, so the charts begin when they are opened. */
export function Usage({ allocation: { ID, Resources } }: { readonly allocation: WireAllocation }): VNode {
  const { value, error } = useLive<WireAllocationUsage>(`/client/allocation/${ID}/stats`, [], { everyMs });
  const [samples, setSamples] = useState<readonly WireAllocationUsage[]>([]);
  useEffect(() => {
    if (!value) return;
    const isKept = ({ Timestamp }: WireAllocationUsage): boolean =>
      Timestamp < value.Timestamp && (value.Timestamp - Timestamp) / 1e6 < keptMs;
    setSamples((earlier) => [...earlier.filter(isKept), value]);
  }, [value]);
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
