import type { State } from './state.ts';

export const namespacedTables = ['jobs', 'variables', 'frontends', 'ingresses', 'claims'] as const;

export function keysIn(state: State, table: (typeof namespacedTables)[number], namespace: string): string[] {
  return [...state.table(table).keys()].filter((key) => key.startsWith(`${namespace}/`));
}
