import path from 'node:path';
import { nodeStateSchema } from '@roost/agent/runner/records';
import { readIdentity } from '@roost/agent/state/identity';
import { openVersionedFile } from '@roost/agent/state/versioned-file';
import { pathsOf, readMembership } from '@roost/control/servers/membership';
import { readJournal } from '@roost/control/store/journal';
import { readSnapshot } from '@roost/control/store/snapshot';
import { type Finding, ok, problemFrom } from './finding.ts';
import type { Daemon } from './subject.ts';

/** Reads the files as their daemon would at its next start, and repairs nothing. */
export async function checkStored({ role, dataDir }: Daemon): Promise<Finding> {
  try {
    await (role === 'agent' ? readAgentFiles(dataDir) : readServerFiles(dataDir));
    return ok(`The ${role}'s data in ${dataDir} is readable.`);
  } catch (error) {
    return problemFrom(error, `Run this as the ${role}'s user, as with sudo.`);
  }
}

async function readAgentFiles(dataDir: string): Promise<void> {
  await readIdentity(dataDir);
  const hint = 'Restart the agent. It sets the file aside, keeps its tasks running, and asks the server again.';
  await openVersionedFile(path.join(dataDir, 'state.json'), nodeStateSchema, hint);
}

async function readServerFiles(dataDir: string): Promise<void> {
  if (await readMembership(dataDir)) return;
  const { store } = pathsOf(dataDir);
  await readSnapshot(path.join(store, 'snapshot.json'));
  await readJournal(path.join(store, 'journal'));
}
