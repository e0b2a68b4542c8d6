import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';

/** In hex, so that it never starts with a dash and passes for a flag. */
export function newSecret(): string {
  return randomBytes(24).toString('hex');
}

/** Secrets are long and random, so a salt or a slow hash would add nothing. */
export function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

/** Takes the same time wherever the two differ. */
export function matchesHash(secret: string, hash: string): boolean {
  const [actual, expected] = [Buffer.from(hashOf(secret)), Buffer.from(hash)];
  return actual.length === expected.length && timingSafeEqual(actual, expected);
}

export function bearerIn(authorization: string | null | undefined): string | undefined {
  return /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
}
