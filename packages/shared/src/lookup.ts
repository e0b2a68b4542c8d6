import * as v from 'valibot';
import { type Data, milliseconds, stringMap, strings, uuid, wholeNumber } from './data.ts';

/** A question that an agent keeps open with the server, for its templates, its DNS and its Consul routes. */
export const lookupSchema = v.variant('kind', [
  /** Without a namespace, as in Consul, it is every namespace. Without a name, it is every service. */
  v.object({ kind: v.literal('instances'), namespace: v.optional(v.string()), name: v.optional(v.string()) }),
  v.object({ kind: v.literal('nodes') }),
  v.object({ kind: v.literal('frontends') }),
  /** Asked for one of the node's tasks, whose rights decide. */
  v.object({
    kind: v.literal('variables'),
    allocationId: uuid,
    task: v.string(),
    namespace: v.string(),
    path: v.string(),
    /** Every variable that the task may read and whose path starts with `path`. */
    isPrefix: v.boolean(),
  }),
]);
export type Lookup = Data<typeof lookupSchema>;

const nodeEntrySchema = v.object({
  id: v.string(),
  name: v.string(),
  address: v.string(),
  datacenter: v.string(),
  meta: stringMap,
});
export type NodeEntry = Data<typeof nodeEntrySchema>;

/** One service block of one running allocation, on a node that is up. */
const serviceInstanceSchema = v.object({
  id: v.string(),
  name: v.string(),
  namespace: v.string(),
  jobId: v.string(),
  allocationId: uuid,
  node: nodeEntrySchema,
  address: v.string(),
  port: wholeNumber,
  /** A canary's are its canary tags and meta. */
  tags: strings,
  meta: stringMap,
  isHealthy: v.boolean(),
});
export type ServiceInstance = Data<typeof serviceInstanceSchema>;

/** What a frontend's name stands for. */
const frontendEntrySchema = v.object({
  namespace: v.string(),
  name: v.string(),
  /** Its address, or the name of an outside host. */
  target: v.string(),
  isHeadless: v.boolean(),
  ports: v.array(v.object({ name: v.string(), protocol: v.string(), port: wholeNumber })),
});
export type FrontendEntry = Data<typeof frontendEntrySchema>;

const variableEntrySchema = v.object({
  namespace: v.string(),
  path: v.string(),
  items: stringMap,
  createIndex: wholeNumber,
  modifyIndex: wholeNumber,
  createdAtMs: milliseconds,
  modifiedAtMs: milliseconds,
});
export type VariableEntry = Data<typeof variableEntrySchema>;

/** Lists are sorted, and empty when nothing matches. */
export const answerSchema = v.variant('kind', [
  v.object({ kind: v.literal('instances'), instances: v.array(serviceInstanceSchema) }),
  v.object({ kind: v.literal('nodes'), nodes: v.array(nodeEntrySchema) }),
  v.object({ kind: v.literal('variables'), variables: v.array(variableEntrySchema) }),
  v.object({ kind: v.literal('frontends'), frontends: v.array(frontendEntrySchema) }),
  v.object({ kind: v.literal('refused'), message: v.string() }),
]);
export type Answer = Data<typeof answerSchema>;

/** On one node. */
export const maxOpenLookups = 4096;

/** Equal for equal lookups. */
export function keyOfLookup(lookup: Lookup): string {
  return JSON.stringify(lookup, Object.keys(lookup).sort());
}
