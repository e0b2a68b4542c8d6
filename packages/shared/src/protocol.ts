import * as v from 'valibot';
import { allocationReportSchema, assignmentSchema } from './allocation.ts';
import { type Data, milliseconds, strings, uuid, wholeNumber } from './data.ts';
import { RoostError } from './errors.ts';
import { routeSchema } from './frontend.ts';
import { hostOrderSchema, hostReportSchema } from './host-update.ts';
import { answerSchema, lookupSchema, maxOpenLookups } from './lookup.ts';
import { nodeFactsSchema } from './node.ts';
import { type RequestOf, type StreamRequest, streamRequestSchema } from './stream-requests.ts';
import { upgradeOrderSchema } from './upgrade.ts';

/**
 * An agent opens one WebSocket at `agentSocketPath`, with a bearer token: the join token's secret until its first
 * `welcome`, and its own credential from then on. Every frame is one JSON text. Heartbeats are WebSocket pings from
 * the agent. After each `welcome` both sides send their whole state, so nothing depends on a frame having arrived.
 */
export const protocolVersion = 1;
export const agentSocketPath = '/v1/agent/socket';
export const maxAgentFrameBytes = 1024 * 1024;
export const maxServerFrameBytes = 32 * 1024 * 1024;
/** A stream's sender stops when this much is sent and not yet acknowledged. */
export const streamWindowBytes = 256 * 1024;

const stampSchema = v.object({ clusterId: uuid, generation: wholeNumber, index: wholeNumber });
export type Stamp = Data<typeof stampSchema>;

export function isOlder(stamp: Stamp, known: Stamp): boolean {
  if (stamp.clusterId !== known.clusterId) return false;
  return stamp.generation === known.generation ? stamp.index < known.index : stamp.generation < known.generation;
}

/** Everything that a node should hold. An allocation that is named nowhere here is stopped and deleted. */
export const desiredSetSchema = v.object({
  stamp: stampSchema,
  assignments: v.array(assignmentSchema),
  /** To stop, and then to report as final, even if the agent has never heard of them. */
  stopping: v.array(uuid),
  /** Finished, and kept for their logs. */
  retained: v.array(uuid),
  hostOrder: v.optional(hostOrderSchema),
  upgradeOrder: v.optional(upgradeOrderSchema),
});
export type DesiredSet = Data<typeof desiredSetSchema>;

export type { StreamRequest };
export type LogsRequest = RequestOf<'logs'>;

const problem = {
  code: v.picklist(['invalid', 'unsupported', 'forbidden', 'not-found', 'conflict', 'unavailable']),
  message: v.string(),
};

const mark = v.pipe(v.string(), v.maxLength(64));

/** What tells two agents apart when one has a copy of the other's data directory. */
const presenceSchema = v.object({
  /** New with each start of the agent. */
  runId: mark,
  /** The same for agents on one host, until it reboots. */
  boot: mark,
  /** How often its data directory has woken up on another board, or under another path. */
  moves: wholeNumber,
});
export type Presence = Data<typeof presenceSchema>;

export const agentFrameSchema = v.variant('type', [
  v.object({
    type: v.literal('hello'),
    protocol: wholeNumber,
    nodeId: uuid,
    /** Made and stored by the agent before it first connects, so that a crash during the join loses nothing. */
    credential: v.pipe(v.string(), v.minLength(32), v.maxLength(256)),
    /** The cluster that this agent has joined, if any. */
    clusterId: v.optional(uuid),
    /** That of the desired set which it holds. It ignores any set that is older. */
    stamp: v.optional(stampSchema),
    /** An agent from before the `servers` frame would complain of one. */
    learnsServers: v.optional(v.boolean()),
    /** The kinds of stream that it serves. Only logs, if absent. */
    streamKinds: v.optional(strings),
    presence: v.optional(presenceSchema),
    /** No server has welcomed it since it started. */
    isFresh: v.optional(v.boolean()),
    facts: nodeFactsSchema,
  }),
  v.object({ type: v.literal('facts'), facts: nodeFactsSchema }),
  v.object({ type: v.literal('reports'), reports: v.array(allocationReportSchema) }),
  v.object({ type: v.literal('host-report'), report: hostReportSchema }),
  /** New connections on this host now follow the routes with this index, or the host routes nothing. */
  v.object({ type: v.literal('routed'), index: wholeNumber }),
  /** All of its open lookups. An agent that has had none on this socket says nothing, and is sent no `answers`. */
  v.object({
    type: v.literal('lookups'),
    lookups: v.pipe(v.array(v.object({ id: wholeNumber, lookup: lookupSchema })), v.maxLength(maxOpenLookups)),
  }),
  v.object({ type: v.literal('answered'), index: wholeNumber }),
  v.object({ type: v.literal('stream-data'), streamId: wholeNumber, base64: v.string() }),
  /** Acknowledges `stream-input`. */
  v.object({ type: v.literal('stream-taken'), streamId: wholeNumber, bytes: wholeNumber }),
  v.object({ type: v.literal('stream-end'), streamId: wholeNumber, error: v.optional(v.object(problem)) }),
  v.object({ type: v.literal('error'), ...problem }),
]);
export type AgentFrame = Data<typeof agentFrameSchema>;

const serverFrameSchema = v.variant('type', [
  v.object({ type: v.literal('welcome'), protocol: wholeNumber, clusterId: uuid, pingIntervalMs: milliseconds }),
  v.object({ type: v.literal('desired'), set: desiredSetSchema }),
  /** Another agent is this node, and stays it. Only for an agent whose hello had a `presence`. */
  v.object({ type: v.literal('copy'), nodeName: v.string(), isSameHost: v.boolean() }),
  /** Where else to connect, and how long a pong may take if there is to be time for that before the node is down. */
  v.object({ type: v.literal('servers'), urls: strings, pongDeadlineMs: milliseconds }),
  /** Every route in the cluster. Answered by `routed`. */
  v.object({ type: v.literal('routes'), index: wholeNumber, routes: v.array(routeSchema) }),
  /** Those that are new or have changed. Answered by `answered`. */
  v.object({
    type: v.literal('answers'),
    index: wholeNumber,
    answers: v.array(v.object({ id: wholeNumber, answer: answerSchema })),
  }),
  v.object({ type: v.literal('stream-open'), streamId: wholeNumber, request: streamRequestSchema }),
  v.object({ type: v.literal('stream-ack'), streamId: wholeNumber, bytes: wholeNumber }),
  v.object({ type: v.literal('stream-input'), streamId: wholeNumber, base64: v.string() }),
  v.object({ type: v.literal('stream-cancel'), streamId: wholeNumber }),
  v.object({ type: v.literal('error'), ...problem }),
]);
export type ServerFrame = Data<typeof serverFrameSchema>;

export function parseAgentFrame(text: string): AgentFrame {
  return parseFrame(agentFrameSchema, text);
}

export function parseServerFrame(text: string): ServerFrame {
  return parseFrame(serverFrameSchema, text);
}

function parseFrame<Frame>(schema: v.GenericSchema<unknown, Frame>, text: string): Frame {
  const result = v.safeParse(schema, parseJson(text), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  // The value itself stays out of the message, which is logged: it may be a secret.
  const where = v.getDotPath(issue)?.slice(0, 200) ?? 'the frame';
  const fault = issue.input === undefined ? 'is missing' : `should be ${issue.expected ?? `a valid ${issue.type}`}`;
  throw new RoostError('invalid', `Malformed frame: ${where} ${fault}.`);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new RoostError('invalid', 'Malformed frame: it is not JSON.', { cause: error });
  }
}
