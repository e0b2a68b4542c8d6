import { createHash, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { shellWord } from '@roost/shared/words';

/**
 * The line that installs Roost on a new host and joins it. With `-k`, curl still refuses any key but the pinned one.
 * The token is in no program's arguments, and flags for the agent may follow the last word.
 */
export async function installLine(dataDir: string, url: string, joinToken: string): Promise<string> {
  const download = `curl -fsSk --pinnedpubkey ${await serverPin(dataDir)} ${shellWord(`${url}/install.sh`)}`;
  return `${download} | ROOST_JOIN_TOKEN=${shellWord(joinToken)} sh -s --`;
}

/** The hash of this server's public key, as curl takes it. */
export async function serverPin(dataDir: string): Promise<string> {
  const { publicKey } = new X509Certificate(await readFile(path.join(dataDir, 'server-key.pem')));
  const key = publicKey.export({ type: 'spki', format: 'der' });
  return `sha256//${createHash('sha256').update(key).digest('base64')}`;
}
