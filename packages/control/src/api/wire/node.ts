import type { WireDriver, WireNode, WireNodeStub } from '@roost/shared/wire/node';
import type { Node } from '../../state/records.ts';
import { wireIndexes } from './stamps.ts';

/** Every field is named here, and none is spread from the record, so that the credential's hash cannot leave. */
export function wireNodeStub(node: Node): WireNodeStub {
  return {
    ID: node.id,
    Name: node.name,
    Address: node.address,
    Datacenter: node.datacenter,
    NodeClass: node.class,
    NodePool: node.pool,
    Version: node.agentVersion,
    Drain: false,
    SchedulingEligibility: node.isEligible ? 'eligible' : 'ineligible',
    Status: node.status,
    StatusDescription: node.status === 'down' ? 'Its agent has stopped sending heartbeats.' : '',
    Drivers: wireDrivers(node),
    NodeResources: {
      Cpu: { CpuShares: node.total.cpuMhz },
      Memory: { MemoryMB: node.total.memoryMiB },
      Disk: { DiskMB: node.diskMiB },
      MinDynamicPort: node.dynamicPorts.min,
      MaxDynamicPort: node.dynamicPorts.max,
    },
    ReservedResources: {
      Cpu: { CpuShares: node.reserved.cpuMhz },
      Memory: { MemoryMB: node.reserved.memoryMiB },
      Disk: { DiskMB: 0 },
      Networks: { ReservedHostPorts: node.reservedPorts.join(',') },
    },
    ...wireIndexes(node),
  };
}

export function wireNode(node: Node): WireNode {
  return {
    ...wireNodeStub(node),
    Attributes: node.attributes,
    Meta: node.meta,
    StatusUpdatedAt: Math.floor(node.statusSinceMs / 1000),
    Consents: node.consents,
  };
}

function wireDrivers(node: Node): Record<string, WireDriver> {
  const drivers: Record<string, WireDriver> = {};
  for (const [name, status] of Object.entries(node.drivers)) {
    if (!status) continue;
    drivers[name] = { Detected: status.isDetected, Healthy: status.isHealthy, HealthDescription: status.description };
  }
  return drivers;
}
