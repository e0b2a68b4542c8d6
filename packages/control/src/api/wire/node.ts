import type { WireDrainStrategy, WireDriver, WireLastDrain, WireNode, WireNodeStub } from '@roost/shared/wire/node';
import type { WireDrainProgress } from '@roost/shared/wire/operations';
import { describeAttendance } from '../../gateway/attendance.ts';
import { hashOn, isCordoned, labelsOf, poolOf } from '../../pools/member.ts';
import { renderedName } from '../../pools/render.ts';
import { explainDrain } from '../../scheduler/drain.ts';
import type { Drain, Node } from '../../state/records.ts';
import type { World } from '../../world.ts';
import { allocationNameOf } from './allocation.ts';
import { nanoseconds, wireDate, wireIndexes } from './stamps.ts';

/** Every field is named here, and none is spread from the record, so that the credential's hash cannot leave. */
export function wireNodeStub(node: Node): WireNodeStub {
  const { update } = node;
  return {
    ID: node.id,
    Name: node.name,
    Address: node.address,
    Datacenter: node.datacenter,
    NodeClass: node.class,
    NodePool: poolOf(node),
    Labels: labelsOf(node),
    HostConfig: renderedName(poolOf(node), hashOn(node)),
    HostUpdate: update
      ? { Step: update.step, IsDegraded: update.failure !== undefined, Reason: update.failure?.reason ?? '' }
      : null,
    Version: node.agentVersion,
    Drain: node.drain?.status === 'draining',
    LastDrain: wireLastDrain(node),
    SchedulingEligibility: node.isEligible && !isCordoned(node) ? 'eligible' : 'ineligible',
    Status: node.awaited ? 'disconnected' : node.status,
    StatusDescription: describeAttendance(node),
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
    Meta: labelsOf(node),
    DrainStrategy: node.drain?.status === 'draining' ? wireDrainStrategy(node.drain) : null,
    StatusUpdatedAt: Math.floor(node.statusSinceMs / 1000),
    Consents: node.consents,
  };
}

export function wireDrainProgress(world: World, node: Node): WireDrainProgress {
  const holdouts = explainDrain(world, node.id);
  const Remaining = holdouts.flatMap(({ allocationId, reason }) => {
    const allocation = world.state.table('allocations').get(allocationId);
    return allocation ? [{ AllocID: allocationId, Name: allocationNameOf(allocation), Reason: reason }] : [];
  });
  return { LastDrain: wireLastDrain(node), Remaining };
}

function wireLastDrain({ drain }: Node): WireLastDrain | null {
  if (!drain) return null;
  return {
    Status: drain.status === 'cancelled' ? 'canceled' : drain.status,
    StartedAt: wireDate(drain.startedAtMs),
    UpdatedAt: wireDate(drain.updatedAtMs),
    Meta: drain.meta,
  };
}

function wireDrainStrategy({ startedAtMs, deadlineAtMs, ignoresSystemJobs }: Drain): WireDrainStrategy {
  return {
    Deadline: deadlineAtMs === undefined ? 0 : nanoseconds(deadlineAtMs - startedAtMs) || -1,
    IgnoreSystemJobs: ignoresSystemJobs,
    ForceDeadline: wireDate(deadlineAtMs),
    StartedAt: wireDate(startedAtMs),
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
