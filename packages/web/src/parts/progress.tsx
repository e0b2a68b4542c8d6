import type { JSX } from 'preact';
import type { Tone } from './badge.tsx';

interface ProgressProps {
  readonly value: number;
  readonly max: number;
  /** For screen readers. Say the numbers in text beside it. */
  readonly label: string;
  readonly tone?: Tone;
}

export function Progress({ value, max, label, tone = 'busy' }: ProgressProps): JSX.Element {
  return <progress class={tone} value={value} max={max || 1} aria-label={label} />;
}
