import type { TokenHashes } from '../security/identity.ts';
import type { Rotation } from './peer-protocol.ts';

export type TokenName = Rotation['token'];
export const tokenNames: readonly TokenName[] = ['admin', 'agent', 'server'];

export interface TokenPlan {
  /** Changed in this server's files, for the leader to store. */
  readonly rotations: readonly Rotation[];
  /** Changed elsewhere, and to be fetched. */
  readonly outdated: readonly TokenName[];
}

/**
 * Compares this server's token files with what it last knew the cluster to have, and with what the cluster has. A file
 * counts as a rotation only if it replaces the current token, so a server that was away never brings an old one back.
 */
export function planTokens(files: TokenHashes, known: TokenHashes, cluster: TokenHashes): TokenPlan {
  const differing = tokenNames.filter((token) => files[token] !== cluster[token]);
  return {
    rotations: differing
      .filter((token) => known[token] === cluster[token])
      .map((token) => ({ token, from: cluster[token], to: files[token] })),
    outdated: differing.filter((token) => known[token] !== cluster[token]),
  };
}
