import { type Data, strings, wholeNumber } from '@roost/shared/data';
import * as v from 'valibot';

export const tokenHashesSchema = v.object({ admin: v.string(), agent: v.string(), server: v.string() });

/** How to find a server. */
export const contactSchema = v.object({
  id: v.string(),
  name: v.string(),
  url: v.string(),
  /** Only a voter has one. */
  etcdUrl: v.optional(v.string()),
});
export type Contact = Data<typeof contactSchema>;

/** What a server says of itself. All but the last are its record. */
export const factsSchema = v.object({
  id: v.string(),
  name: v.string(),
  url: v.string(),
  datacenter: v.string(),
  zone: v.string(),
  version: v.string(),
  upgradeVersion: v.string(),
  machineId: v.optional(v.string()),
  etcdPeerUrl: v.string(),
});
export type Facts = Data<typeof factsSchema>;

const memberOrderSchema = v.object({
  id: v.string(),
  hasStarted: v.boolean(),
  members: v.array(v.object({ name: v.string(), peerUrl: v.string() })),
});
export type MemberOrder = Data<typeof memberOrderSchema>;

export const stampSchema = v.object({ generation: wholeNumber, term: wholeNumber, sequence: wholeNumber });
export type Stamp = Data<typeof stampSchema>;

/** The leader's whole will for one server, so that a lost or repeated ping changes nothing. */
export const pingSchema = v.object({
  to: v.string(),
  from: v.string(),
  stamp: stampSchema,
  servers: v.array(contactSchema),
  /** Of the servers that answer the leader. */
  aliveUrls: v.optional(strings),
  /** Absent to run no etcd member. */
  member: v.optional(memberOrderSchema),
  variablesKeyHash: v.string(),
});
export type Ping = Data<typeof pingSchema>;

const rotationSchema = v.object({ token: v.picklist(['admin', 'agent', 'server']), from: v.string(), to: v.string() });
export type Rotation = Data<typeof rotationSchema>;

export const pongSchema = v.object({
  facts: factsSchema,
  /** Of its replica. */
  revision: wholeNumber,
  index: wholeNumber,
  /** Why it could not run a member. */
  etcdProblem: v.optional(v.string()),
  member: v.optional(v.object({ id: v.string(), state: v.picklist(['running', 'down', 'lost']) })),
  rotations: v.array(rotationSchema),
});
export type Pong = Data<typeof pongSchema>;

/** What a server knows of the cluster. */
export const outlookSchema = v.object({ hasLeader: v.boolean(), servers: v.array(contactSchema) });
export type Outlook = Data<typeof outlookSchema>;

const candidateSchema = v.object({ id: v.string(), url: v.string() });
export type Candidate = Data<typeof candidateSchema>;

/** What a server with no cluster yet tells another that knows the shared secret. */
const freshViewSchema = v.object({
  kind: v.literal('fresh'),
  ...candidateSchema.entries,
  expectedServers: wholeNumber,
  /** Whom it wants for the founder. */
  choice: v.optional(candidateSchema),
  knownUrls: strings,
});
export type FreshView = Data<typeof freshViewSchema>;

export const meetingSchema = v.variant('kind', [
  freshViewSchema,
  v.object({ kind: v.literal('member'), token: v.string() }),
]);
export type Meeting = Data<typeof meetingSchema>;

export const nothingSchema = v.object({});
