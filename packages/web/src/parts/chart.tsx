import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Plot } from './plot.ts';
import type { ChartProps } from './series.ts';

/** Lines over time. Their latest values are also given as text. */
export function Chart({ series, unit, max }: ChartProps): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<Plot | 'failed'>();
  useEffect(() => {
    const loading = import('./plot.ts').then(
      ({ createPlot }) => box.current && createPlot(box.current, { series, unit, max }),
    );
    void loading.then((made) => setPlot(made ?? undefined)).catch(() => setPlot('failed'));
    return () => void loading.then((made) => made?.destroy()).catch(() => undefined);
  }, [series.length, unit, max]);
  useEffect(() => {
    if (plot !== 'failed') plot?.show(series);
  }, [plot, series]);
  return (
    <figure class="chart">
      <figcaption>
        {series.map(({ label, points }, at) => (
          <span key={label} class={`series-${at % 3}`}>
            {label} <strong>{points.at(-1)?.[1].toLocaleString([], { maximumFractionDigits: 1 }) ?? '–'}</strong> {unit}
          </span>
        ))}
        {plot === 'failed' && 'Reload the page to see the chart.'}
      </figcaption>
      <div ref={box} aria-hidden="true" />
    </figure>
  );
}
