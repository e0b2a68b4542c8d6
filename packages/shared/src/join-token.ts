import { RoostError } from './errors.ts';

/** One pasted word that authenticates both sides: the secret proves the newcomer, the fingerprint the server. */
export interface JoinToken {
  /** SHA-256 of the CA certificate's DER bytes, in lower-case hex. Empty for `roost dev`, which has no TLS. */
  readonly caFingerprint: string;
  readonly secret: string;
}

export function formatJoinToken(token: JoinToken): string {
  return `roost1.${token.caFingerprint}.${token.secret}`;
}

export function parseJoinToken(text: string): JoinToken {
  if (Number(/^roost(\d+)\./.exec(text.trim())?.[1]) > 1) {
    throw new RoostError('unsupported', 'This join token is from a newer Roost.', {
      hint: "Upgrade Roost on this host to the server's version.",
    });
  }
  const [, caFingerprint, secret] = /^roost1\.([0-9a-f]{64}|)\.([\w-]{32,128})$/.exec(text.trim()) ?? [];
  if (caFingerprint === undefined || secret === undefined) {
    throw new RoostError('invalid', 'This is not a join token, or part of it is missing.', {
      hint: 'Copy the whole line that the server prints, or the file agent.token in its data directory. It starts with "roost1.".',
    });
  }
  return { caFingerprint, secret };
}
