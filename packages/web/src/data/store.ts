import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that belongs to the whole tab, and that components can follow. */
export interface Store<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: (value: T) => void): () => void;
}

export function createStore<T>(initial: T): Store<T> {
  let current = initial;
  const listeners = new Set<(value: T) => void>();
  return {
    get: () => current,
    set(value): void {
      if (value === current) return;
      current = value;
      for (const listener of [...listeners]) listener(value);
    },
    subscribe(listener): () => void {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  const [, show] = useState(store.get());
  useLayoutEffect(() => {
    show(store.get());
    return store.subscribe(show);
  }, [store]);
  return store.get();
}
