import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { formatJoinToken, parseJoinToken } from '@roost/shared/join-token';
import type { TokenHashes } from './identity.ts';
import { keepKeyFile, keyFileNames, readKeyFile } from './key-files.ts';
import { hashOf, newSecret } from './secrets.ts';

export interface Tokens {
  readonly admin: string;
  /** The join token for agents. */
  readonly agent: string;
  /** The join token for servers. */
  readonly server: string;
  readonly hashes: TokenHashes;
}

/**
 * Reads the token files, and makes any that is missing. The files are the truth and the stored hashes follow them, so
 * a crash between the two is mended at the next start, and deleting a file rotates its token.
 */
export async function ensureTokens(dataDir: string, caFingerprint: string): Promise<Tokens> {
  const plain = { format: (secret: string) => secret, parse: parsePlainSecret };
  const joining = {
    format: (secret: string) => formatJoinToken({ caFingerprint, secret }),
    parse: (text: string) => parseJoinToken(text).secret,
  };
  const admin = await ensureSecret(path.join(dataDir, keyFileNames.adminToken), plain);
  const agent = await ensureSecret(path.join(dataDir, keyFileNames.agentToken), joining);
  const server = await ensureSecret(path.join(dataDir, keyFileNames.serverToken), joining);
  const hashes = { admin: hashOf(admin), agent: hashOf(agent), server: hashOf(server) };
  return { admin, agent: joining.format(agent), server: joining.format(server), hashes };
}

interface TokenForm {
  format(secret: string): string;
  parse(text: string): string;
}

async function ensureSecret(file: string, form: TokenForm): Promise<string> {
  const text = await readKeyFile(file);
  let secret: string;
  try {
    secret = text === undefined ? newSecret() : form.parse(text);
  } catch (error) {
    throw new RoostError('invalid', `${file} does not hold a valid token.`, {
      hint: 'Delete the file and start again: the server makes a new token.',
      cause: error,
    });
  }
  await keepKeyFile(file, `${form.format(secret)}\n`);
  return secret;
}

function parsePlainSecret(text: string): string {
  const secret = text.trim();
  if (/^[\w-]{32,128}$/.test(secret)) return secret;
  throw new RoostError('invalid', 'A token is 32 to 128 letters, digits, dashes and underscores.');
}
