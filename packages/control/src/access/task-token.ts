import type { Assignment } from '@roost/shared/allocation';
import type { Group } from '@roost/shared/job';
import { hashOf, matchesHash } from '../security/secrets.ts';
import type { Keyring } from '../variables/keyring.ts';

export interface TaskName {
  readonly allocationId: string;
  readonly task: string;
}

const format = 'task1';

/** Tokens follow from the cluster's key, so nothing is stored, and every server gives the same ones. */
export function tokensFor(keyring: Keyring, allocationId: string, group: Group): Assignment['tokens'] {
  const tasks = group.tasks.filter(({ identity }) => identity).map(({ name }) => name);
  if (tasks.length === 0) return undefined;
  return tasks.map((task) => ({ task, token: tokenOf(keyring, { allocationId, task }) }));
}

/** Whose token it is. That says nothing of whether the task still runs. */
export function taskNamedBy(keyring: Keyring, token: string): TaskName | undefined {
  const [given, allocationId, encoded] = token.split('.');
  if (given !== format || !allocationId || !encoded) return undefined;
  const name = { allocationId, task: Buffer.from(encoded, 'base64url').toString() };
  return matchesHash(token, hashOf(tokenOf(keyring, name))) ? name : undefined;
}

function tokenOf(keyring: Keyring, { allocationId, task }: TaskName): string {
  const claim = `${format}.${allocationId}.${Buffer.from(task).toString('base64url')}`;
  return `${claim}.${keyring.sign(claim)}`;
}
