import 'uplot/dist/uPlot.min.css';
import uPlot from 'uplot';
import type { ChartProps, Series } from './series.ts';

export interface Plot {
  show(series: readonly Series[]): void;
  destroy(): void;
}

const height = 150;
const leastSpanS = 60;
const dashes = [[], [8, 5], [2, 4]];

export function createPlot(box: HTMLElement, { series, max = 0 }: ChartProps): Plot {
  // A canvas knows no CSS variables, so they are looked up at each drawing.
  const colour = (name: string) => (): string => getComputedStyle(box).getPropertyValue(name);
  const axis = { stroke: colour('--muted'), font: '11px system-ui, sans-serif', ticks: { show: false } };
  const timeAt = (seconds: number): string => new Date(seconds * 1000).toTimeString().slice(0, 8);
  const options: uPlot.Options = {
    width: box.clientWidth,
    height,
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { range: (_, first, last) => [Math.min(first, last - leastSpanS), last] },
      y: { range: (_, __, highest) => [0, Math.max(max, highest * 1.1) || 1] },
    },
    axes: [
      { ...axis, size: 26, space: 90, grid: { show: false }, values: (_, ticks) => ticks.map(timeAt) },
      { ...axis, size: 48, grid: { stroke: colour('--border'), width: 1 } },
    ],
    series: [{}, ...series.map((_, at) => ({ stroke: colour(`--series-${at % 3}`), dash: dashes[at % 3], width: 2 }))],
  };
  const plot = new uPlot(options, dataOf(series), box);
  const sizes = new ResizeObserver(() => requestAnimationFrame(() => plot.setSize({ width: box.clientWidth, height })));
  sizes.observe(box);
  return {
    show: (next) => next.length === series.length && plot.setData(dataOf(next)),
    destroy(): void {
      sizes.disconnect();
      plot.destroy();
    },
  };
}

function dataOf(series: readonly Series[]): uPlot.AlignedData {
  const times = series[0]?.points.map(([atMs]) => atMs / 1000) ?? [];
  return [times, ...series.map(({ points }) => points.map(([, value]) => value))];
}
