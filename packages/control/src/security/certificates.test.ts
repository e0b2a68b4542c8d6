import { X509Certificate } from 'node:crypto';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { ensureCertificates } from './certificates.ts';

const names = ['192.0.2.7', '2001:db8::7', '::1', 'localhost', 'server.global.nomad'];
const nowMs = Date.UTC(2027, 0, 1);

test('the certificate covers its names, is signed by the CA, and holds from 1970', async () => {
  const { cert, caFile, caFingerprint } = await ensureCertificates(scratchFolder(), names, nowMs);
  const [server, ca] = [new X509Certificate(cert), new X509Certificate(readFileSync(caFile))];
  expect(server.subjectAltName).toBe(
    'IP Address:192.0.2.7, IP Address:2001:DB8:0:0:0:0:0:7, IP Address:0:0:0:0:0:0:0:1, DNS:localhost, DNS:server.global.nomad',
  );
  expect([server.checkIssued(ca), server.verify(ca.publicKey), ca.ca, server.ca]).toEqual([true, true, true, false]);
  expect([server, ca].map(({ validFrom }) => Date.parse(validFrom))).toEqual([0, 0]);
  expect(caFingerprint).toBe(ca.fingerprint256.replaceAll(':', '').toLowerCase());
  expect(cert.endsWith(ca.toString())).toBe(true);
});

test('a server whose own clock is at 1970 issues a certificate that is valid today', async () => {
  const { cert } = await ensureCertificates(scratchFolder(), names, 5000);
  expect(Date.parse(new X509Certificate(cert).validTo)).toBeGreaterThan(Date.UTC(2035, 0, 1));
});

test('the certificate is kept until its names change, its expiry nears or its file is damaged', async () => {
  const dataDir = scratchFolder();
  const first = await ensureCertificates(dataDir, names, nowMs);
  expect(await ensureCertificates(dataDir, names.toReversed(), Date.UTC(2028, 0, 1))).toEqual(first);

  const all = [first, await ensureCertificates(dataDir, names.with(0, '192.0.2.8'), nowMs)];
  all.push(await ensureCertificates(dataDir, ['localhost'], nowMs));
  all.push(await ensureCertificates(dataDir, ['localhost'], Date.UTC(2033, 0, 1)));
  writeFileSync(path.join(dataDir, 'server-key.pem'), 'garbage');
  all.push(await ensureCertificates(dataDir, ['localhost'], nowMs));
  expect(new Set(all.map(({ cert }) => cert)).size).toBe(5);
  expect(new Set(all.map(({ caFingerprint }) => caFingerprint)).size).toBe(1);
});

test('a first start that ended after the CA key carries on with that CA', async () => {
  const dataDir = scratchFolder();
  const first = await ensureCertificates(dataDir, names, nowMs);
  const caPem = readFileSync(first.caFile, 'utf8');
  for (const name of ['ca.pem', 'server-key.pem']) rmSync(path.join(dataDir, name));
  await ensureCertificates(dataDir, names, nowMs);
  expect(readFileSync(first.caFile, 'utf8')).toBe(caPem);
});

test('a lost CA key is replaced only once ca.pem is deleted too', async () => {
  const dataDir = scratchFolder();
  const first = await ensureCertificates(dataDir, names, nowMs);
  writeFileSync(path.join(dataDir, 'ca-key.pem'), '');
  await expect(ensureCertificates(dataDir, names, nowMs)).rejects.toThrow(/ca-key.pem, is damaged/);
  rmSync(path.join(dataDir, 'ca-key.pem'));
  await expect(ensureCertificates(dataDir, names, nowMs)).rejects.toThrow(/ca-key.pem, is missing/);
  rmSync(first.caFile);
  const { cert, caFile } = await ensureCertificates(dataDir, names, nowMs);
  expect(new X509Certificate(cert).verify(new X509Certificate(readFileSync(caFile)).publicKey)).toBe(true);
});
