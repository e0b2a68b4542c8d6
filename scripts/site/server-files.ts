import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Target } from '@roost/cli/client/target';

/** How an admin reaches the server of a data directory. One that has joined takes the founder's token. */
export function targetIn(dataDir: string, founderDir = dataDir): Target {
  const secrets = { token: readServerFile(founderDir, 'admin.token'), caCert: readServerFile(founderDir, 'ca.pem') };
  return { url: new URL(readServerFile(dataDir, 'address')), namespace: undefined, ...secrets };
}

export function readServerFile(dataDir: string, name: string): string {
  return readFileSync(path.join(dataDir, name), 'utf8').trim();
}
