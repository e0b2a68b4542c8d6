export interface Gauge {
  readonly name: string;
  readonly value: number;
  /** Growth up to this much, or up to a twentieth, is noise. */
  readonly slack: number;
}

export interface Trend {
  readonly name: string;
  /** The median of each sixth of the run. */
  readonly windows: readonly number[];
  readonly growth: number;
  readonly allowed: number;
  readonly isFlat: boolean;
}

const windowCount = 6;

/** The first third is for heaps and histories to fill. The last third is held against the middle one. */
export function trendsOf(samples: readonly (readonly Gauge[])[]): Trend[] {
  return (samples[0] ?? []).map(({ name, slack }, position) => {
    const values = samples.map((gauges) => gauges[position]?.value ?? Number.NaN);
    const part = (at: number, of: number): number =>
      median(values.slice(Math.floor((at * values.length) / of), Math.floor(((at + 1) * values.length) / of)));
    const windows = Array.from({ length: windowCount }, (_, at) => part(at, windowCount));
    const growth = part(2, 3) - part(1, 3);
    const allowed = Math.max(slack, part(1, 3) / 20);
    return { name, windows, growth, allowed, isFlat: growth <= allowed };
  });
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}
