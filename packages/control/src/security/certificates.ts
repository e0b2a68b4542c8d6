import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import path from 'node:path';
import { earliestPlausibleMs } from '@roost/shared/clock';
import { RoostError } from '@roost/shared/errors';
import type { CertificateUse, Certified } from './issue.ts';
import { keepKeyFile, keyFileNames, readKeyFile } from './key-files.ts';
import { isMatchingPair } from './key-proof.ts';

export interface Certificates {
  readonly key: string;
  /** The server's certificate and then the CA's, which a joining agent checks against its token. */
  readonly cert: string;
  readonly caFile: string;
  readonly caFingerprint: string;
}

const yearMs = 365 * 24 * 3_600_000;
const lifetimeMs = 10 * yearMs;

/** Loads the CA and the server's certificate, and makes whichever is missing or no longer fits `names`. */
export async function ensureCertificates(
  dataDir: string,
  names: readonly string[],
  nowMs: number,
): Promise<Certificates> {
  const caFile = path.join(dataDir, 'ca.pem');
  const ca = await ensureCa(path.join(dataDir, keyFileNames.ca), caFile);
  await keepKeyFile(caFile, ca.certificate.toString(), 0o644);

  const server = await keepCertificate(path.join(dataDir, 'server-key.pem'), ca, names, nowMs, 'server');
  return {
    key: keyPemOf(server),
    cert: `${server.certificate}${ca.certificate}`,
    caFile,
    caFingerprint: fingerprintOf(ca),
  };
}

/** Nothing, if the folder has no readable CA. */
export async function caFingerprintIn(dataDir: string): Promise<string | undefined> {
  const ca = parsePem(await readKeyFile(path.join(dataDir, keyFileNames.ca)));
  return ca && fingerprintOf(ca);
}

function fingerprintOf({ certificate }: Certified): string {
  return createHash('sha256').update(certificate.raw).digest('hex');
}

/** The key and certificate in a file, issued anew if they are missing, near expiry, or for other names or another CA. */
export async function keepCertificate(
  file: string,
  ca: Certified,
  names: readonly string[],
  nowMs: number,
  use: CertificateUse,
): Promise<Certified> {
  // A board that starts in 1970 must not issue a certificate that the world sees as expired.
  const plausibleNowMs = Math.max(nowMs, earliestPlausibleMs);
  const known = parsePem(await readKeyFile(file));
  if (known && isFit(known.certificate, ca, names, plausibleNowMs)) return known;
  const { issueServerCertificate } = await import('./issue.ts');
  const issued = await issueServerCertificate(ca, names, new Date(plausibleNowMs + lifetimeMs), use);
  await keepKeyFile(file, pemOf(issued));
  return issued;
}

async function ensureCa(keyFile: string, caFile: string): Promise<Certified> {
  const text = await readKeyFile(keyFile);
  const known = parsePem(text);
  if (known?.certificate.verify(known.certificate.publicKey)) return known;
  // A new CA would lock out every agent, so it is never made in the place of an old one unasked.
  if (text !== undefined || (await readKeyFile(caFile)) !== undefined) {
    throw new RoostError(
      'invalid',
      `The cluster's CA key, ${keyFile}, is ${text === undefined ? 'missing' : 'damaged'}.`,
      {
        hint: 'Restore it from a backup. Or delete it and ca.pem to get a new CA; every agent then needs the new join token.',
      },
    );
  }
  const { issueCa } = await import('./issue.ts');
  const ca = await issueCa();
  await keepKeyFile(keyFile, pemOf(ca));
  return ca;
}

function isFit(certificate: X509Certificate, ca: Certified, names: readonly string[], nowMs: number): boolean {
  return (
    certificate.verify(ca.certificate.publicKey) &&
    Date.parse(certificate.validTo) - nowMs > lifetimeMs / 2 &&
    certificate.subjectAltName?.split(', ').length === names.length &&
    names.every((name) => (isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name)))
  );
}

/** A key and its certificate share a file, so that no crash can leave one without the other. */
export function pemOf(certified: Certified): string {
  return `${keyPemOf(certified)}${certified.certificate}`;
}

function keyPemOf({ key }: Certified): string {
  return key.export({ type: 'pkcs8', format: 'pem' }).toString();
}

export function parsePem(text: string | undefined): Certified | undefined {
  if (text === undefined) return undefined;
  try {
    const [key, certificate] = [createPrivateKey(text), new X509Certificate(text)];
    return isMatchingPair(key, certificate) ? { key, certificate } : undefined;
  } catch {
    // The caller knows whether a damaged file can be replaced, and OpenSSL's words would not help the user.
    return undefined;
  }
}
