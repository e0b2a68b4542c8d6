import { parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { WireLeadershipTransfer, WireRaftConfiguration, WireServerRemoval } from '@roost/shared/wire/operator';
import * as v from 'valibot';
import { assess } from '../../autopilot/assess.ts';
import { autopilotConfigIn, changeAutopilotConfig } from '../../autopilot/config.ts';
import type { ObservedServer } from '../../autopilot/observe.ts';
import type { AutopilotConfig } from '../../autopilot/records.ts';
import { checkRequest, chooseLeader, findServer } from '../../autopilot/requests.ts';
import { rosterOf } from '../../autopilot/roster.ts';
import { readOne } from '../blocking/read.ts';
import { topics } from '../blocking/topics.ts';
import { readBody } from '../body.ts';
import { type Call, json, type Reply, type Route, reading } from '../route.ts';
import { addressOf, memberNameOf, wireAutopilotConfig, wireAutopilotHealth, wireRaftServer } from '../wire/server.ts';

const writing = { method: 'PUT', access: 'operator' } as const;
const raft = '/v1/operator/raft';
const autopilot = '/v1/operator/autopilot';

export const operatorRoutes: readonly Route[] = [
  { ...writing, path: '/v1/agent/force-leave', summary: 'Forget a server', handle: forceLeave },
  { ...reading, path: `${raft}/configuration`, summary: 'List the voters and standbys', handle: listPeers },
  { ...writing, method: 'DELETE', path: `${raft}/peer`, summary: "Take a server's vote", handle: removePeer },
  { ...writing, path: `${raft}/transfer-leadership`, summary: 'Hand the lead to a voter', handle: transferLeadership },
  { ...reading, path: `${autopilot}/configuration`, summary: "Read autopilot's settings", handle: readConfig },
  { ...writing, path: `${autopilot}/configuration`, summary: "Change autopilot's settings", handle: writeConfig },
  { ...reading, path: `${autopilot}/health`, summary: 'Describe the health of the servers', handle: readHealth },
];

async function listPeers({ servers, cluster }: Call): Promise<Reply> {
  const Servers = servers.list().map(wireRaftServer);
  Servers.sort((a, b) => a.Node.localeCompare(b.Node, 'en'));
  const Index = Math.max(1, cluster.state.index);
  return json({ Servers, Index } satisfies WireRaftConfiguration, Index);
}

async function forceLeave(call: Call): Promise<Reply> {
  return forget(call, requireServer(call, ['node']));
}

async function forget({ servers }: Call, server: ObservedServer): Promise<Reply> {
  checkRequest(servers.list(), { kind: 'remove', server });
  await servers.forceLeave(server.id);
  const outlook = server.health.isSilent
    ? 'If it returns, it rejoins.'
    : 'It is running, and rejoins unless you stop it.';
  return json({ Name: server.name, Message: `Removed "${server.name}". ${outlook}` } satisfies WireServerRemoval);
}

async function removePeer(call: Call): Promise<Reply> {
  const server = requireServer(call, ['id', 'address']);
  // Whoever removes a peer that is down expects it off the list.
  if (server.health.isSilent) return forget(call, server);
  if (!server.isVoter) {
    throw new RoostError('conflict', `Cannot remove "${server.name}": it is running, and has no vote to take.`, {
      hint: 'Stop it first.',
    });
  }
  checkRequest(call.servers.list(), { kind: 'demote', server });
  await call.servers.removePeer(server.id);
  const Message = `"${server.name}" is a standby now. Autopilot may promote it again, unless you stop it.`;
  return json({ Name: server.name, Message } satisfies WireServerRemoval);
}

async function transferLeadership(call: Call): Promise<Reply> {
  const { servers, cluster, clock } = call;
  const listed = servers.list();
  const leader = listed.find(({ isLeader }) => isLeader);
  if (!leader) throw new RoostError('unavailable', 'No server leads just now.', { hint: 'Try again in a moment.' });
  const server =
    namedServer(call, ['id', 'address']) ??
    chooseLeader(rosterOf(listed, autopilotConfigIn(cluster.state), clock.nowMs()));
  if (!server.isLeader) {
    checkRequest(listed, { kind: 'transfer-leadership', server });
    await servers.transferLeadership(server.id);
  }
  return json({
    From: wireRaftServer({ ...leader, isLeader: server.isLeader }),
    To: wireRaftServer({ ...server, isLeader: true }),
    Noop: server.isLeader,
  } satisfies WireLeadershipTransfer);
}

function requireServer(call: Call, parameters: readonly string[]): ObservedServer {
  const server = namedServer(call, parameters);
  if (server) return server;
  throw new RoostError('invalid', `Name the server with the query parameter "${parameters.join('" or "')}".`);
}

function namedServer({ query, servers }: Call, parameters: readonly string[]): ObservedServer | undefined {
  const [wanted, another] = parameters.flatMap((name) => query.text(name) ?? []);
  if (another) throw new RoostError('invalid', `Give only one of "${parameters.join('" and "')}".`);
  if (!wanted) return undefined;
  return findServer(servers.list(), wanted, (server) => [server.name, memberNameOf(server), addressOf(server)]);
}

async function readHealth({ servers, cluster, clock }: Call): Promise<Reply> {
  const nowMs = clock.nowMs();
  return json(wireAutopilotHealth(assess(servers.list(), autopilotConfigIn(cluster.state), nowMs), nowMs));
}

function readConfig(call: Call): Promise<Reply> {
  return readOne(call, [topics.all('autopilot')], ({ state }) => wireAutopilotConfig(autopilotConfigIn(state)));
}

async function writeConfig({ cluster, request, query }: Call): Promise<Reply> {
  const settings = settingsOf(await readBody(request, configSchema));
  const expectedIndex = query.count('cas');
  const { isUpdated, index } = await cluster.execute((transaction) => {
    const isUpdated = expectedIndex === undefined || expectedIndex === autopilotConfigIn(transaction.state).modifyIndex;
    if (isUpdated) changeAutopilotConfig(transaction, settings);
    return { isUpdated, index: autopilotConfigIn(transaction.state).modifyIndex };
  });
  return json(isUpdated, Math.max(1, index));
}

const flag = v.nullish(v.boolean());
const count = v.nullish(v.number());
const duration = v.nullish(v.union([v.string(), v.number()]));

/** What is left out stays as it is, since Nomad's clients do not know all of our settings. */
const configSchema = v.looseObject({
  CleanupDeadServers: flag,
  LastContactThreshold: duration,
  MaxTrailingLogs: count,
  MinQuorum: count,
  ServerStabilizationTime: duration,
  FailedServerThreshold: duration,
  DeadServerThreshold: duration,
  EnableRedundancyZones: flag,
  DisableUpgradeMigration: flag,
  EnableCustomUpgrades: flag,
  CreateIndex: count,
  ModifyIndex: count,
});

function settingsOf(body: v.InferOutput<typeof configSchema>): Partial<AutopilotConfig> {
  const known = Object.keys(configSchema.entries);
  const unknown = Object.keys(body).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new RoostError('invalid', `Autopilot has no setting ${JSON.stringify(unknown.slice(0, 64))}.`, {
      hint: didYouMean(unknown, known) ?? 'The settings are listed in docs/autopilot.md.',
    });
  }
  return {
    cleansUpDeadServers: body.CleanupDeadServers ?? undefined,
    lastContactThresholdMs: millisecondsOf('LastContactThreshold', body.LastContactThreshold),
    maxTrailingLogs: body.MaxTrailingLogs ?? undefined,
    minQuorum: body.MinQuorum ?? undefined,
    stabilizationMs: millisecondsOf('ServerStabilizationTime', body.ServerStabilizationTime),
    failedThresholdMs: millisecondsOf('FailedServerThreshold', body.FailedServerThreshold),
    deadThresholdMs: millisecondsOf('DeadServerThreshold', body.DeadServerThreshold),
    usesRedundancyZones: body.EnableRedundancyZones ?? undefined,
    disablesUpgradeMigration: body.DisableUpgradeMigration ?? undefined,
    usesCustomUpgrades: body.EnableCustomUpgrades ?? undefined,
  };
}

/** A number is nanoseconds, as everywhere in Nomad's API. */
function millisecondsOf(name: string, given: string | number | null | undefined): number | undefined {
  if (given === null || given === undefined) return undefined;
  const ns = parseDurationNs(typeof given === 'number' ? `${given}ns` : given);
  if (ns !== undefined) return ns / 1e6;
  throw new RoostError('invalid', `"${name}" cannot be ${JSON.stringify(String(given).slice(0, 64))}.`, {
    hint: 'Use a duration with its unit, such as 200ms, 10s or 5m.',
  });
}
