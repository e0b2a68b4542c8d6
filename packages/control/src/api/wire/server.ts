import { formatDuration } from '@roost/shared/duration';
import type { WireMember } from '@roost/shared/wire/agent';
import type {
  WireAutopilotConfig,
  WireAutopilotHealth,
  WireRaftServer,
  WireServerHealth,
} from '@roost/shared/wire/operator';
import type { Assessment } from '../../autopilot/assess.ts';
import { isHealthy, type ObservedServer } from '../../autopilot/observe.ts';
import type { AutopilotRecord } from '../../autopilot/records.ts';
import type { Seat } from '../../autopilot/roster.ts';
import type { Wait } from '../../autopilot/waits.ts';
import { region } from '../query.ts';
import { wireIndexes } from './stamps.ts';

/** Tools that know Nomad look for this version before they trust autopilot. */
const raftProtocol = '3';

export function addressOf({ url }: ObservedServer): string {
  const { hostname, port } = new URL(url);
  return `${hostname}:${port || 443}`;
}

export function memberNameOf({ name }: ObservedServer): string {
  return `${name}.${region}`;
}

export function wireMember(server: ObservedServer): WireMember {
  const { hostname, port } = new URL(server.url);
  const Port = Number(port || 443);
  const follower = server.isVoter ? 'voter' : 'standby';
  return {
    Name: memberNameOf(server),
    Addr: hostname.replace(/^\[|\]$/g, ''),
    Port,
    Status: statusOf(server),
    Role: server.isLeader ? 'leader' : follower,
    Tags: {
      role: 'nomad',
      id: server.id,
      region,
      dc: server.datacenter,
      build: server.version,
      port: String(Port),
      raft_vsn: raftProtocol,
      zone: server.zone,
      upgrade_version: server.upgradeVersion,
    },
  };
}

function statusOf({ health }: ObservedServer): WireMember['Status'] {
  return health.isSilent ? 'failed' : 'alive';
}

export function wireRaftServer(server: ObservedServer): WireRaftServer {
  return {
    ID: server.id,
    Node: memberNameOf(server),
    Address: addressOf(server),
    Leader: server.isLeader,
    Voter: server.isVoter,
    RaftProtocol: raftProtocol,
  };
}

export function wireAutopilotConfig(config: AutopilotRecord): WireAutopilotConfig {
  return {
    CleanupDeadServers: config.cleansUpDeadServers,
    LastContactThreshold: exactDuration(config.lastContactThresholdMs),
    MaxTrailingLogs: config.maxTrailingLogs,
    MinQuorum: config.minQuorum,
    ServerStabilizationTime: exactDuration(config.stabilizationMs),
    FailedServerThreshold: exactDuration(config.failedThresholdMs),
    DeadServerThreshold: exactDuration(config.deadThresholdMs),
    EnableRedundancyZones: config.usesRedundancyZones,
    DisableUpgradeMigration: config.disablesUpgradeMigration,
    EnableCustomUpgrades: config.usesCustomUpgrades,
    ...wireIndexes(config),
  };
}

/** Clients write back what they read, so 1.5s must not become 2s. */
function exactDuration(ms: number): string {
  return ms % 1000 === 0 ? formatDuration(ms) : `${Number(ms.toFixed(6))}ms`;
}

export function wireAutopilotHealth(assessment: Assessment, nowMs: number): WireAutopilotHealth {
  const { seats, waits } = assessment;
  return {
    Healthy: seats.length > 0 && seats.every(isHealthy),
    FailureTolerance: assessment.failureTolerance,
    OptimisticFailureTolerance: assessment.optimisticTolerance,
    Leader: seats.find(({ isLeader }) => isLeader)?.id ?? '',
    Voters: seats.filter(({ isVoter }) => isVoter).map(({ id }) => id),
    Servers: seats.map((seat) => wireServerHealth(seat, waits.get(seat.id), nowMs)),
    Notes: assessment.notes,
  };
}

function wireServerHealth(seat: Seat, wait: Wait | undefined, nowMs: number): WireServerHealth {
  const { health } = seat;
  return {
    ID: seat.id,
    Name: memberNameOf(seat),
    Address: addressOf(seat),
    SerfStatus: statusOf(seat),
    Version: seat.version,
    Leader: seat.isLeader,
    Voter: seat.isVoter,
    Healthy: isHealthy(seat),
    LastContact: formatDuration(seat.isLeader ? 0 : Math.max(0, nowMs - health.lastContactAtMs)),
    LastIndex: health.index,
    StableSince: new Date(health.healthySinceMs ?? health.lastContactAtMs).toISOString(),
    Condition: seat.condition,
    RedundancyZone: seat.zone,
    UpgradeVersion: seat.upgradeVersion,
    Problem: health.problem ?? '',
    Waiting: wait
      ? { Reason: wait.kind, Message: wait.message, TimeLeft: wait.leftMs ? formatDuration(wait.leftMs) : '' }
      : null,
  };
}
