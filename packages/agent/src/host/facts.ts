import os from 'node:os';
import { type Consent, describeMissingConsent } from '@roost/shared/consent';
import type { DriverName } from '@roost/shared/driver-config';
import type { NodeFacts } from '@roost/shared/node';
import { roostVersion } from '@roost/shared/version';
import type { DriverFingerprint } from '../drivers/driver.ts';
import type { AgentSettings } from '../settings.ts';
import type { HostSurvey } from './survey.ts';

/** The release whose job files Roost runs, for constraints on `${attr.nomad.version}`. */
const nomadVersion = '1.11.3';
/** Passes the usual constraints, and is the last tag of the image that jobs name as `consul:${attr.consul.version}`. */
const consulVersion = '1.15.4';

export function nodeFacts(
  settings: AgentSettings,
  host: HostSurvey,
  address: string,
  fingerprints: Readonly<Record<DriverName, DriverFingerprint>>,
  networkAttributes: Readonly<Record<string, string>>,
  hostNetworks?: NodeFacts['hostNetworks'],
): NodeFacts {
  const consents = [...new Set(settings.consents)].sort();
  const { datacenter = 'dc1' } = settings;
  const { docker } = fingerprints;
  const rawExec = consents.includes('raw_exec') ? fingerprints.raw_exec : withoutConsent();
  const total = {
    cpuMhz: settings.total?.cpuMhz ?? host.total.cpuMhz,
    memoryMiB: settings.total?.memoryMiB ?? host.total.memoryMiB,
  };
  const reserved = { cpuMhz: settings.reserved?.cpuMhz ?? 0, memoryMiB: settings.reserved?.memoryMiB ?? 0 };
  return {
    name: nodeNameOf(settings),
    datacenter,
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
      'nomad.service_discovery': 'true',
      'consul.version': consulVersion,
      'consul.datacenter': datacenter,
      'consul.server': 'false',
      'consul.connect': 'false',
      'unique.consul.name': nodeNameOf(settings),
      'roost.version': roostVersion,
      ...driverAttributes('docker', docker, dockerAliases(consents)),
      ...driverAttributes('raw_exec', rawExec, { 'driver.exec': '1' }),
    },
    drivers: { docker: docker.status, raw_exec: rawExec.status },
    consents,
    total,
    diskMiB: host.diskMiB,
    reserved,
    reservedPorts: [
      ...new Set([settings, ...(settings.hostNetworks ?? [])].flatMap(({ reservedPorts = [] }) => reservedPorts)),
    ],
    dynamicPorts: {
      min: settings.dynamicPorts?.min ?? defaultDynamicPorts.min,
      max: settings.dynamicPorts?.max ?? defaultDynamicPorts.max,
    },
    hostVolumes: settings.hostVolumes,
    hostNetworks,
    machineId: host.machineId,
  };
}

export function nodeNameOf(settings: AgentSettings): string {
  return settings.name || os.hostname();
}

function driverAttributes(
  name: DriverName,
  { status, attributes }: DriverFingerprint,
  more: Record<string, string>,
): Record<string, string> {
  return status.isDetected ? { [`driver.${name}`]: '1', ...attributes, ...more } : {};
}

function dockerAliases(consents: readonly Consent[]): Record<string, string> {
  return {
    'driver.podman': '1',
    ...(consents.includes('privileged') && { 'driver.docker.privileged.enabled': 'true' }),
    ...(consents.includes('host_paths') && { 'driver.docker.volumes.enabled': 'true' }),
  };
}

function withoutConsent(): DriverFingerprint {
  const description = describeMissingConsent('raw_exec');
  return { status: { isDetected: false, isHealthy: false, description }, attributes: {} };
}

export const defaultDynamicPorts = { min: 20_000, max: 32_000 } as const;
