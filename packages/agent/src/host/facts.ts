import os from 'node:os';
import { describeMissingConsent } from '@roost/shared/consent';
import type { DriverName } from '@roost/shared/driver-config';
import type { NodeFacts } from '@roost/shared/node';
import { roostVersion } from '@roost/shared/version';
import type { DriverFingerprint } from '../drivers/driver.ts';
import type { AgentSettings } from '../settings.ts';
import type { HostSurvey } from './survey.ts';

/** The release whose job files Roost runs, for constraints on `${attr.nomad.version}`. */
const nomadVersion = '1.11.3';

export function nodeFacts(
  settings: AgentSettings,
  host: HostSurvey,
  address: string,
  fingerprints: Readonly<Record<DriverName, DriverFingerprint>>,
  networkAttributes: Readonly<Record<string, string>>,
): NodeFacts {
  const consents = [...new Set(settings.consents)].sort();
  const { docker } = fingerprints;
  const rawExec = consents.includes('raw_exec') ? fingerprints.raw_exec : withoutConsent();
  const total = {
    cpuMhz: settings.total?.cpuMhz ?? host.total.cpuMhz,
    memoryMiB: settings.total?.memoryMiB ?? host.total.memoryMiB,
  };
  const reserved = { cpuMhz: settings.reserved?.cpuMhz ?? 0, memoryMiB: settings.reserved?.memoryMiB ?? 0 };
  return {
    name: nodeNameOf(settings),
    datacenter: settings.datacenter ?? 'dc1',
    pool: settings.pool ?? 'default',
    class: settings.class ?? '',
    address,
    agentVersion: roostVersion,
    meta: settings.meta ?? {},
    attributes: {
      ...host.attributes,
      'cpu.totalcompute': String(total.cpuMhz),
      'cpu.usablecompute': String(Math.max(0, total.cpuMhz - reserved.cpuMhz)),
      'unique.network.ip-address': address,
      ...networkAttributes,
      'nomad.version': nomadVersion,
      'roost.version': roostVersion,
      ...driverAttributes('docker', docker),
      ...driverAttributes('raw_exec', rawExec),
    },
    drivers: { docker: docker.status, raw_exec: rawExec.status },
    consents,
    total,
    diskMiB: host.diskMiB,
    reserved,
    reservedPorts: settings.reservedPorts ?? [],
    dynamicPorts: { min: settings.dynamicPorts?.min ?? 20_000, max: settings.dynamicPorts?.max ?? 32_000 },
    machineId: host.machineId,
  };
}

export function nodeNameOf(settings: AgentSettings): string {
  return settings.name || os.hostname();
}

function driverAttributes(name: DriverName, { status, attributes }: DriverFingerprint): Record<string, string> {
  return status.isDetected ? { [`driver.${name}`]: '1', ...attributes } : {};
}

function withoutConsent(): DriverFingerprint {
  const description = describeMissingConsent('raw_exec');
  return { status: { isDetected: false, isHealthy: false, description }, attributes: {} };
}
