import * as v from 'valibot';
import { type Data, milliseconds, stringMap, strings, wholeNumber } from './data.ts';

export const addressModes = ['auto', 'host', 'driver', 'alloc'] as const;
export const onUpdateChoices = ['require_healthy', 'ignore_warnings', 'ignore'] as const;

const checkBasics = {
  name: v.string(),
  /** A port's label or a number. Empty for the service's port. */
  port: v.string(),
  addressMode: v.picklist(addressModes),
  intervalMs: milliseconds,
  timeoutMs: milliseconds,
  /** `ignore` keeps the check out of a deployment's verdict. */
  onUpdate: v.picklist(onUpdateChoices),
  /** The task is restarted after `limit` failures in a row, not counting those within `graceMs` of its start. */
  restart: v.optional(v.object({ limit: wholeNumber, graceMs: milliseconds, ignoresWarnings: v.boolean() })),
  /** How many results in a row change its status. Absent is 1. */
  successThreshold: v.optional(wholeNumber),
  failureThreshold: v.optional(wholeNumber),
};

const checkSchema = v.variant('type', [
  v.object({ type: v.literal('tcp'), ...checkBasics }),
  /** gRPC's standard health call. An empty `service` asks about the whole server. */
  v.object({
    type: v.literal('grpc'),
    ...checkBasics,
    service: v.string(),
    usesTls: v.boolean(),
    tlsSkipVerify: v.boolean(),
    tlsServerName: v.string(),
  }),
  /** Runs inside `task`, or inside the task that the check belongs to. Exit code 0 passes. */
  v.object({
    type: v.literal('script'),
    ...checkBasics,
    command: v.string(),
    args: strings,
    task: v.optional(v.string()),
  }),
  v.object({
    type: v.literal('http'),
    ...checkBasics,
    protocol: v.picklist(['http', 'https']),
    method: v.string(),
    path: v.string(),
    headers: v.array(v.object({ name: v.string(), values: strings })),
    body: v.string(),
    tlsSkipVerify: v.boolean(),
    tlsServerName: v.string(),
    /** A status from 300 to 399 passes too. */
    acceptsRedirects: v.optional(v.boolean()),
  }),
]);
export type Check = Data<typeof checkSchema>;

export const serviceSchema = v.object({
  name: v.string(),
  /** A port's label or a number, or empty. */
  port: v.string(),
  addressMode: v.picklist(addressModes),
  checks: v.array(checkSchema),
  /** Only kept: both go into Roost's own catalog. Absent is Consul. */
  provider: v.optional(v.picklist(['consul', 'nomad'])),
  /** Advertised in place of what `addressMode` gives. */
  address: v.optional(v.string()),
  tags: v.optional(strings),
  meta: v.optional(stringMap),
  /** Until promotion a canary has these in place of `tags` and `meta`. */
  canaryTags: v.optional(strings),
  canaryMeta: v.optional(stringMap),
});
export type Service = Data<typeof serviceSchema>;

/** A check on one task. A numeric `check.port` is a port inside the task's network, published or not. */
export const probeSchema = v.object({
  check: checkSchema,
  initialDelayMs: milliseconds,
  /** How many results in a row change its mind. */
  failureThreshold: wholeNumber,
  successThreshold: wholeNumber,
});
export type Probe = Data<typeof probeSchema>;
