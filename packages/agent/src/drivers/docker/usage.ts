import type { UsageSample } from '../usage-sample.ts';
import type { Engine } from './engine.ts';

interface Stats {
  readonly cpu_stats?: {
    readonly cpu_usage?: { readonly total_usage?: number; readonly usage_in_kernelmode?: number };
    readonly throttling_data?: { readonly throttled_periods?: number; readonly throttled_time?: number };
  };
  readonly memory_stats?: { readonly usage?: number; readonly stats?: Readonly<Record<string, number>> };
}

export async function sampleContainer(
  { engine, id }: { readonly engine: Engine; readonly id: string },
  signal: AbortSignal,
): Promise<UsageSample> {
  // Without one-shot the engine waits a second or two, for a second sample of its own.
  const request = { path: `/containers/${id}/stats`, query: { stream: false, 'one-shot': true }, deadlineMs: 15_000 };
  const { cpu_stats: cpu, memory_stats: memory } = await engine.call<Stats>(request, signal);
  const systemMs = (cpu?.cpu_usage?.usage_in_kernelmode ?? 0) / 1e6;
  // The first of each pair of names is that of cgroups v2, and the second that of v1. Podman gives neither.
  const { anon, rss, file, cache } = memory?.stats ?? {};
  return {
    userMs: (cpu?.cpu_usage?.total_usage ?? 0) / 1e6 - systemMs,
    systemMs,
    residentBytes: anon ?? rss ?? memory?.usage ?? 0,
    cgroup: {
      cacheBytes: file ?? cache ?? 0,
      usedBytes: memory?.usage ?? 0,
      throttledPeriods: cpu?.throttling_data?.throttled_periods ?? 0,
      throttledMs: (cpu?.throttling_data?.throttled_time ?? 0) / 1e6,
    },
  };
}
