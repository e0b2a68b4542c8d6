import { RoostError } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import { isOlder } from '@roost/shared/protocol';
import { identityOf } from '../security/identity.ts';
import type { Transaction } from '../transaction.ts';
import type { Hello } from './admission.ts';

/** More restores than any cluster sees. Without a bound, one node could push the generation out of range for all. */
export const maxGenerationsAhead = 1000;

/** An agent ignores sets older than the one it holds, which is all of them once a server runs on an older copy. */
export function overtakeStamp(transaction: Transaction, { stamp, facts }: Hello, log: Logger): void {
  const identity = identityOf(transaction.state);
  if (!stamp || !isOlder({ ...identity, index: transaction.state.index }, stamp)) return;
  if (stamp.generation - identity.generation > maxGenerationsAhead) {
    const message = `This agent's state is of generation ${stamp.generation}, and the cluster's of ${identity.generation}.`;
    throw new RoostError('forbidden', message, {
      hint: 'Its data directory is damaged. Stop its tasks, and give it an empty one to join as a new node.',
    });
  }
  const generation = stamp.generation + 1;
  transaction.apply([{ table: 'cluster', key: 'identity', value: { ...identity, generation } }]);
  log.warn(
    { node: facts.name, generation },
    'A node has seen later changes than this server has, as after a restore from an older copy; those changes are lost',
  );
}
