import type { ComponentChildren, JSX } from 'preact';

export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'idle';

export function Badge({ tone, children }: { readonly tone: Tone; readonly children: ComponentChildren }): JSX.Element {
  return (
    <span class={`badge ${tone}`}>
      <ToneIcon tone={tone} />
      {children}
    </span>
  );
}

const shapes: Readonly<Record<Tone, string>> = {
  good: 'M3 8.5l3.5 3.5L13 4.5',
  busy: 'M13.5 8A5.5 5.5 0 1 1 11 3.4M11.5 1v3h-3',
  warn: 'M8 2l6.5 11.5h-13zM8 7v2.2M8 11.4v.1',
  bad: 'M4 4l8 8M12 4l-8 8',
  idle: 'M4 8h8',
};

export function ToneIcon({ tone }: { readonly tone: Tone }): JSX.Element {
  return <Icon shape={shapes[tone]} />;
}

/** `shape` is a path that is stroked, in a square of 16. */
export function Icon({ shape }: { readonly shape: string }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={shape} />
    </svg>
  );
}
