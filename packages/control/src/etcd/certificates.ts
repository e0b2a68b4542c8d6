import path from 'node:path';
import { RoostError } from '@roost/shared/errors';
import { keepCertificate, parsePem, pemOf } from '../security/certificates.ts';
import { keepKeyFile, keyFileNames, readKeyFile } from '../security/key-files.ts';
import type { EtcdTls } from './transport.ts';

/** Texts for `EtcdClient`, and files for the member. */
export interface EtcdCredentials extends EtcdTls {
  readonly caFile: string;
  /** Holds the key and the certificate. */
  readonly memberFile: string;
}

/**
 * The text of the CA's key file, made if there is none: for the server that founds the etcd cluster. Any certificate
 * from this CA has full access to etcd, so it signs for servers only.
 */
export async function ensureEtcdCa(dataDir: string): Promise<string> {
  const file = path.join(dataDir, keyFileNames.etcdCa);
  const known = await readKeyFile(file);
  if (known !== undefined) return known;
  const { issueCa } = await import('../security/issue.ts');
  const text = pemOf(await issueCa());
  await keepKeyFile(file, text);
  return text;
}

/** This server's certificate from the CA in its data directory. `hosts` are where others reach its member. */
export async function ensureEtcdCredentials(
  dataDir: string,
  hosts: readonly string[],
  nowMs: number,
): Promise<EtcdCredentials> {
  const caKeyFile = path.join(dataDir, keyFileNames.etcdCa);
  const ca = parsePem(await readKeyFile(caKeyFile));
  if (!ca) {
    throw new RoostError('invalid', `etcd's CA key, ${caKeyFile}, is missing or damaged.`, {
      hint: 'Copy it from another server of this cluster.',
    });
  }
  const [caFile, memberFile] = [path.join(dataDir, 'etcd-ca.pem'), path.join(dataDir, 'etcd-member-key.pem')];
  await keepKeyFile(caFile, ca.certificate.toString(), 0o644);
  const member = pemOf(await keepCertificate(memberFile, ca, [...new Set(hosts)], nowMs, 'server-and-client'));
  return { ca: ca.certificate.toString(), cert: member, key: member, caFile, memberFile };
}
