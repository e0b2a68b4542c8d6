import { RoostError } from '@roost/shared/errors';
import type { State } from '../state/state.ts';

/** All state is in memory, so a loop in a script must meet a refusal before the server meets its end. */
export const maxRecords = { jobs: 50_000, nodes: 20_000, namespaces: 10_000, variables: 100_000 } as const;

const removals: Readonly<Record<keyof typeof maxRecords, string>> = {
  jobs: 'roost job stop -purge JOB',
  nodes: 'roost node purge NODE',
  namespaces: 'roost namespace delete NAME',
  variables: 'roost var purge PATH',
};

/** A record that exists may always be replaced. */
export function requireRoomFor(state: State, table: keyof typeof maxRecords, key: string): void {
  const records = state.table(table);
  if (records.size < maxRecords[table] || records.has(key)) return;
  throw new RoostError('too-large', `The cluster has ${maxRecords[table]} ${table}, which is the limit.`, {
    hint: `Remove those that are not needed: ${removals[table]}`,
  });
}
