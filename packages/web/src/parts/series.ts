export interface Series {
  readonly label: string;
  /** Oldest first. All series of a chart share the first one's times. */
  readonly points: readonly (readonly [atMs: number, value: number])[];
}

export interface ChartProps {
  readonly series: readonly Series[];
  /** Follows each number, such as "%" or "MiB". */
  readonly unit: string;
  /** The top of the scale, unless a value is higher. */
  readonly max?: number;
}
