import * as v from 'valibot';
import { type Data, milliseconds, portNumber, portProtocol, stringMap, strings, wholeNumber } from './data.ts';
import { affinitySchema, constraintSchema, spreadSchema } from './placement.ts';
import { disconnectPolicySchema, migratePolicySchema, reschedulePolicySchema, updatePolicySchema } from './policies.ts';
import { serviceSchema } from './service.ts';
import { taskSchema } from './task.ts';
import { groupVolumeSchema } from './task-files.ts';

const portSchema = v.object({
  label: v.string(),
  /** Absent for a port that the scheduler chooses. */
  static: v.optional(portNumber),
  /** The port inside the container. Absent when it is the same as on the host. */
  to: v.optional(portNumber),
  /** One of the networks that an agent's config names. Absent for the node's own address. */
  hostNetwork: v.optional(v.string()),
  /** An address of the host to publish on, such as 127.0.0.1, or 0.0.0.0 for all of them. */
  address: v.optional(v.string()),
  /** Absent for both. */
  protocol: v.optional(portProtocol),
});
export type Port = Data<typeof portSchema>;

const anchorSchema = v.object({
  name: v.string(),
  /**
   * The lasting volumes and folders that go with it. With any, it is remembered after its jobs are gone and never
   * moves by itself, and its first node is the one that has those volumes already, if one does.
   */
  volumes: strings,
});
export type Anchor = Data<typeof anchorSchema>;

const dependencySchema = v.object({
  group: v.string(),
  condition: v.picklist(['started', 'healthy', 'completed']),
  /** It starts all the same if that group has failed. */
  isOptional: v.boolean(),
});
export type Dependency = Data<typeof dependencySchema>;

export const groupSchema = v.object({
  name: v.string(),
  /** A system job's group runs once on each node, or not at all with a count of 0. */
  count: wholeNumber,
  meta: stringMap,
  constraints: v.array(constraintSchema),
  /** The job's update block with the group's merged over it. */
  update: updatePolicySchema,
  ports: v.array(portSchema),
  services: v.array(serviceSchema),
  tasks: v.array(taskSchema),
  affinities: v.optional(v.array(affinitySchema)),
  spreads: v.optional(v.array(spreadSchema)),
  /** Present in service and batch jobs. */
  reschedule: v.optional(reschedulePolicySchema),
  /** Present in service jobs. */
  migrate: v.optional(migratePolicySchema),
  disconnect: v.optional(disconnectPolicySchema),
  /** Its tasks share a network of their own, which publishes all of `ports`. Absent when each task has its own. */
  networkMode: v.optional(v.picklist(['bridge', 'none'])),
  /** `alloc/data` and each task's `local` pass from an allocation to its replacement, which keeps it on its node. */
  hasStickyDisk: v.optional(v.boolean()),
  shutdownDelayMs: v.optional(milliseconds),
  volumes: v.optional(v.array(groupVolumeSchema)),
  /** For every container of the group that does not set its own. */
  dns: v.optional(v.object({ servers: strings, searches: strings, options: strings })),
  /** In the group's shared network. */
  hostname: v.optional(v.string()),
  /** Groups of a namespace, in any job, that name one anchor run on one node. Each is still replaced by itself. */
  anchors: v.optional(v.array(anchorSchema)),
  /** Other groups of the job. Its first start waits for them. */
  startsAfter: v.optional(v.array(dependencySchema)),
  /** In a service job: tasks that exit with 0 are done, and healthy, until the group changes. */
  mayComplete: v.optional(v.boolean()),
  /** What frontends select it by. */
  labels: v.optional(stringMap),
  /** Any text. Changing it replaces the containers, even when nothing else would. */
  rolloutKey: v.optional(v.string()),
});
export type Group = Data<typeof groupSchema>;
