// @peculiar/x509 needs this polyfill while it loads.
import '@abraham/reflection';
import { KeyObject, randomBytes, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

export interface Certified {
  readonly key: KeyObject;
  readonly certificate: X509Certificate;
}

/** An etcd member also calls its peers, and itself. */
export type CertificateUse = 'server' | 'server-and-client';

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
/** A board with no battery believes that it is 1970 until it reaches a time server. */
const dawnMs = 0;
/** RFC 5280's date for a certificate that never expires. */
const never = '9999-12-31T23:59:59Z';

export async function issueCa(): Promise<Certified> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    // Clients find a CA by its name, and one client may trust several clusters.
    name: `CN=Roost CA ${randomBytes(6).toString('hex')}`,
    notBefore: new Date(dawnMs),
    notAfter: new Date(never),
    keys,
    signingAlgorithm: algorithm,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return certifiedOf(keys, certificate);
}

export async function issueServerCertificate(
  ca: Certified,
  names: readonly string[],
  notAfter: Date,
  use: CertificateUse,
): Promise<Certified> {
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const keys = await newKeys();
  const issuer = new x509.X509Certificate(ca.certificate.toString());
  const caKey = ca.key.export({ type: 'pkcs8', format: 'der' });
  const certificate = await x509.X509CertificateGenerator.create({
    subject: 'CN=Roost server',
    issuer: issuer.subjectName,
    notBefore: new Date(dawnMs),
    notAfter,
    publicKey: keys.publicKey,
    signingKey: await webcrypto.subtle.importKey('pkcs8', caKey, algorithm, false, ['sign']),
    signingAlgorithm: algorithm,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension(use === 'server' ? [serverAuth] : [serverAuth, clientAuth]),
      new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
    ],
  });
  return certifiedOf(keys, certificate);
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
}

function certifiedOf(keys: webcrypto.CryptoKeyPair, certificate: x509.X509Certificate): Certified {
  return { key: KeyObject.from(keys.privateKey), certificate: new X509Certificate(certificate.toString('pem')) };
}
