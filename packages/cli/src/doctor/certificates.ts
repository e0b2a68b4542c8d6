import { X509Certificate } from 'node:crypto';
import path from 'node:path';
import { readIdentity } from '@roost/agent/state/identity';
import { parsePem } from '@roost/control/security/certificates';
import { readKeyFile } from '@roost/control/security/key-files';
import { formatTime } from '@roost/shared/words';
import { type Finding, ok, problem, skipped, warning } from './finding.ts';
import type { Daemon } from './subject.ts';

const monthMs = 30 * 86_400_000;
const restart = 'Restart the server, which makes a new one. Agents need no change.';

export async function checkCertificates({ role, dataDir, standing }: Daemon): Promise<Finding[]> {
  if (standing === 'new') return [skipped(`The ${role} has no certificates before its first start.`)];
  return role === 'server' ? checkServerFiles(dataDir) : checkPinnedCa(dataDir);
}

function judgeValidity(name: string, certificate: X509Certificate, nowMs: number, fix: string): Finding {
  const [fromMs, untilMs] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
  if (nowMs < fromMs) return problem(`${name} is not valid before ${formatTime(fromMs)}.`, "Set this host's clock.");
  if (nowMs > untilMs) return problem(`${name} expired at ${formatTime(untilMs)}.`, `Check the date. ${fix}`);
  const message = `${name} is valid until ${formatTime(untilMs)}.`;
  return untilMs - nowMs < monthMs ? warning(message, fix) : ok(message);
}

async function checkServerFiles(dataDir: string): Promise<Finding[]> {
  const fileOf = (name: string): string => path.join(dataDir, name);
  const ca = parsePem(await readKeyFile(fileOf('ca-key.pem')));
  if (!ca) {
    const fix = 'Restore it from a backup, or copy it from another server of the cluster.';
    return [problem(`The cluster's CA key, ${fileOf('ca-key.pem')}, is missing or damaged.`, fix)];
  }
  const findings: Finding[] = [];
  if ((await readKeyFile(fileOf('ca.pem'))) !== ca.certificate.toString()) {
    findings.push(
      problem(`${fileOf('ca.pem')} is not this cluster's CA, so the CLI cannot trust the server.`, restart),
    );
  }
  const own = parsePem(await readKeyFile(fileOf('server-key.pem')))?.certificate;
  if (!own?.verify(ca.certificate.publicKey)) {
    return [...findings, warning(`${fileOf('server-key.pem')} is missing, damaged or signed by another CA.`, restart)];
  }
  return [...findings, judgeValidity("The server's certificate", own, Date.now(), restart)];
}

async function checkPinnedCa(dataDir: string): Promise<Finding[]> {
  const caPem = (await readIdentity(dataDir).catch(() => undefined))?.membership?.caPem;
  if (!caPem) return [skipped('The agent has pinned no CA.')];
  const fix = 'Join again, with a new data directory.';
  return [judgeValidity('The CA that the agent has pinned', new X509Certificate(caPem), Date.now(), fix)];
}
