import type { ComponentChildren, JSX } from 'preact';
import { connection } from '../data/events.ts';
import type { Live } from '../data/live.ts';
import { useStore } from '../data/store.ts';
import { Problem } from './problem.tsx';

interface LoadedProps<T> {
  readonly live: Live<T>;
  readonly children: (value: T) => ComponentChildren;
}

export function Loaded<T>({ live: { value, error }, children }: LoadedProps<T>): JSX.Element {
  // The banner then says that what is shown is old.
  const isLost = useStore(connection).kind === 'lost';
  if (value === undefined) return error ? <Problem error={error} /> : <Loading />;
  return (
    <>
      {error && !isLost && <Problem error={error} />}
      {children(value)}
    </>
  );
}

export function Loading(): JSX.Element {
  return (
    <p class="loading muted" role="status">
      Loading…
    </p>
  );
}
