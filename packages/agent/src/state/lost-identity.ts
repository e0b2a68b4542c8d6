import { existsSync } from 'node:fs';
import path from 'node:path';
import { RoostError } from '@roost/shared/errors';

export const identityHint =
  "Restore it from a backup. Or stop this node's tasks, move the data directory aside, and join again as a new node.";

/** Call before making an identity. A new node is assigned nothing, and so would stop the old one's processes. */
export function refuseLostIdentity(dataDir: string): void {
  if (!['state.json', 'alloc'].some((name) => existsSync(path.join(dataDir, name)))) return;
  const message = `Cannot read ${path.join(dataDir, 'identity.json')}: it is missing, though an agent has run here.`;
  throw new RoostError('invalid', message, { hint: identityHint });
}
