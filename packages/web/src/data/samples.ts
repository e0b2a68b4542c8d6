import { useEffect, useState } from 'preact/hooks';

/** Each `latest` of the past `keptMs`, oldest first. Nothing stores these figures, so they begin with the view. */
export function useSamples<Sample extends { readonly Timestamp: number }>(
  latest: Sample | undefined,
  keptMs: number,
): readonly Sample[] {
  const [samples, setSamples] = useState<readonly Sample[]>([]);
  useEffect(() => {
    if (!latest) return;
    const isKept = ({ Timestamp }: Sample): boolean =>
      Timestamp < latest.Timestamp && (latest.Timestamp - Timestamp) / 1e6 < keptMs;
    setSamples((earlier) => [...earlier.filter(isKept), latest]);
  }, [latest]);
  return samples;
}
