import type { SchedulerSettings } from '../state/records.ts';
import type { Transaction } from '../transaction.ts';

/** Nothing that runs is moved because of it. */
export function setSchedulerAlgorithm(transaction: Transaction, algorithm: SchedulerSettings['algorithm']): void {
  transaction.apply([{ table: 'settings', key: 'scheduler', value: { algorithm } }]);
}
