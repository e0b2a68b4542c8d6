import { type KeyObject, sign, verify, type X509Certificate } from 'node:crypto';

/** OpenSSL compares only the public halves, so a key with a flipped bit would pass, and then fail every handshake. */
export function isMatchingPair(key: KeyObject, certificate: X509Certificate): boolean {
  const text = Buffer.from('roost');
  return certificate.checkPrivateKey(key) && verify('sha256', text, certificate.publicKey, sign('sha256', text, key));
}
