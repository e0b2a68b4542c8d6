import * as v from 'valibot';
import { consentSchema } from './consent.ts';
import { type Data, ownValue, portNumber, stringMap, wholeNumber } from './data.ts';
import { programFactsSchema } from './upgrade.ts';

const resourcesSchema = v.object({ cpuMhz: wholeNumber, memoryMiB: wholeNumber });
export type Resources = Data<typeof resourcesSchema>;

const driverStatusSchema = v.object({ isDetected: v.boolean(), isHealthy: v.boolean(), description: v.string() });
export type DriverStatus = Data<typeof driverStatusSchema>;

/** What an agent says about its host. Nothing here changes from minute to minute, since every change is stored. */
export const nodeFactsSchema = v.object({
  name: v.pipe(v.string(), v.minLength(1), v.maxLength(255)),
  datacenter: v.string(),
  pool: v.string(),
  class: v.string(),
  /** The IP address at which other hosts reach this one's ports. */
  address: v.string(),
  agentVersion: v.string(),
  /** Absent for an agent that cannot replace itself. */
  program: v.optional(programFactsSchema),
  meta: stringMap,
  /** Under Nomad's names, such as `kernel.name` and `driver.docker.version`. */
  attributes: stringMap,
  drivers: v.object({ docker: v.optional(driverStatusSchema), raw_exec: v.optional(driverStatusSchema) }),
  consents: v.array(consentSchema),
  total: resourcesSchema,
  diskMiB: wholeNumber,
  /** Kept for the host itself. */
  reserved: resourcesSchema,
  reservedPorts: v.array(portNumber),
  dynamicPorts: v.object({ min: portNumber, max: portNumber }),
  hostVolumes: v.optional(v.array(v.object({ name: v.string(), path: v.string(), isReadOnly: v.boolean() }))),
  hostNetworks: v.optional(v.array(v.object({ name: v.string(), address: v.string() }))),
  /** Docker's named volumes, whoever made them, and the agent's lasting folders. */
  volumes: v.optional(v.array(v.object({ name: v.string(), kind: v.picklist(['volume', 'folder']) }))),
  /** The same for every process on one host, which tells a server that it shares this node's. */
  machineId: v.optional(v.string()),
});
export type NodeFacts = Data<typeof nodeFactsSchema>;

/** Resolves a name such as `node.datacenter`, `attr.cpu.arch` or `meta.rack`, as written between `${` and `}`. */
export function nodeProperty(node: NodeFacts & { readonly id: string }, name: string): string | undefined {
  if (name.startsWith('meta.')) return ownValue(node.meta, name.slice('meta.'.length));
  if (name === 'attr.consul.datacenter') return node.datacenter;
  if (name.startsWith('attr.')) return ownValue(node.attributes, name.slice('attr.'.length));
  switch (name) {
    case 'node.unique.id':
      return node.id;
    case 'node.unique.name':
      return node.name;
    case 'node.datacenter':
      return node.datacenter;
    case 'node.class':
      return node.class;
    case 'node.pool':
      return node.pool;
    case 'node.region':
      return 'global';
    default:
      return undefined;
  }
}
