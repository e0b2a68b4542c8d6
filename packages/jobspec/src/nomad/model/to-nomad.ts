import type { Json, JsonObject, JsonPath } from '@roost/shared/data';
import {
  type Group,
  isBatch,
  type Job,
  type JobType,
  type Parameterized,
  type Periodic,
  type Port,
} from '@roost/shared/job';
import { withoutUndefined } from '../../optional.ts';
import { defaultRestart, defaultUpdate } from './defaults.ts';
import { volumeToNomad } from './files-to-nomad.ts';
import { isList, isObject } from './json-values.ts';
import { listOrNull, mapOrNull, nanoseconds } from './nomad-values.ts';
import { unusualOrder } from './order.ts';
import {
  affinityToNomad,
  constraintToNomad,
  disconnectToNomad,
  migrateToNomad,
  rescheduleToNomad,
  restartToNomad,
  spreadToNomad,
  updateToNomad,
} from './policies-to-nomad.ts';
import { serviceToNomad, taskToNomad } from './task-to-nomad.ts';

/** A job as Nomad's server gives it, with the defaults that its CLI relies on, but without version and status. */
export function jobToNomad(job: Job): JsonObject {
  const modelled: JsonObject = {
    Region: 'global',
    Namespace: job.namespace,
    ID: job.id,
    Name: job.name,
    Type: job.type,
    Priority: job.priority,
    AllAtOnce: false,
    Datacenters: job.datacenters,
    NodePool: job.nodePool,
    Meta: mapOrNull(job.meta),
    Constraints: listOrNull(job.constraints, constraintToNomad),
    Affinities: listOrNull(job.affinities, affinityToNomad),
    Spreads: listOrNull(job.spreads, spreadToNomad),
    Update: isBatch(job.type)
      ? null
      : updateToNomad(sharedBy(job.groups, (group) => group.update) ?? defaultUpdate(job.type)),
    TaskGroups: job.groups.map((group) => groupToNomad(group, job.type)),
    Periodic: job.periodic ? periodicToNomad(job.periodic) : null,
    ParameterizedJob: job.parameterized ? parameterizedToNomad(job.parameterized) : null,
    Multiregion: null,
    UI: null,
    Payload: job.payloadBase64 ?? null,
    ParentID: job.parentId ?? '',
    Dispatched: job.parentId !== undefined && !job.parameterized && job.id.startsWith(`${job.parentId}/dispatch-`),
    DispatchIdempotencyToken: job.idempotencyToken ?? '',
    Stop: false,
    ConsulNamespace: '',
    VaultNamespace: '',
    NomadTokenID: '',
    ...(job.sensitive && { Sensitive: job.sensitive }),
    ...(job.revisionHistoryLimit !== undefined && { RevisionHistoryLimit: job.revisionHistoryLimit }),
  };
  return job.keptFields.reduce((json, { path, value }) => withField(json, path, value), modelled);
}

function periodicToNomad({ isEnabled, crons, timeZone, prohibitsOverlap }: Periodic): JsonObject {
  return {
    Enabled: isEnabled,
    Spec: '',
    Specs: crons,
    SpecType: 'cron',
    ProhibitOverlap: prohibitsOverlap,
    TimeZone: timeZone,
  };
}

function parameterizedToNomad({ payload, requiredMeta, optionalMeta }: Parameterized): JsonObject {
  return {
    Payload: payload,
    MetaRequired: listOrNull(requiredMeta, String),
    MetaOptional: listOrNull(optionalMeta, String),
  };
}

function groupToNomad(group: Group, type: JobType): JsonObject {
  return withoutUndefined({
    Name: group.name,
    Count: group.count,
    Meta: mapOrNull(group.meta),
    Constraints: listOrNull(group.constraints, constraintToNomad),
    Affinities: listOrNull(group.affinities, affinityToNomad),
    Spreads: listOrNull(group.spreads, spreadToNomad),
    Update: isBatch(type) ? null : updateToNomad(group.update),
    RestartPolicy: restartToNomad(sharedBy(group.tasks, (task) => task.restart) ?? defaultRestart(type)),
    ReschedulePolicy: group.reschedule ? rescheduleToNomad(group.reschedule) : null,
    Migrate: group.migrate ? migrateToNomad(group.migrate) : null,
    Disconnect: group.disconnect ? disconnectToNomad(group.disconnect) : null,
    ShutdownDelay: group.shutdownDelayMs === undefined ? null : nanoseconds(group.shutdownDelayMs),
    EphemeralDisk: { Sticky: group.hasStickyDisk ?? false, Migrate: false, SizeMB: 300 },
    Networks:
      group.ports.length > 0 || group.networkMode || group.dns || group.hostname ? [networkToNomad(group)] : null,
    Services: listOrNull(group.services, (service) => serviceToNomad(service, '')),
    Volumes: mapOrNull(Object.fromEntries((group.volumes ?? []).map((each) => [each.name, volumeToNomad(each)]))),
    Tasks: group.tasks.map(taskToNomad),
    Anchors: group.anchors?.map(({ name, volumes }) => ({ Name: name, Volumes: listOrNull(volumes, String) })),
    StartsAfter: group.startsAfter?.map((each) => ({
      Group: each.group,
      Condition: each.condition,
      Optional: each.isOptional,
    })),
    MayComplete: group.mayComplete,
    Labels: group.labels,
    RolloutKey: group.rolloutKey,
  });
}

/** The model has policies only where they apply. The block further out shows the one that all its parts share. */
function sharedBy<Part, Policy>(parts: readonly Part[], policyOf: (part: Part) => Policy): Policy | undefined {
  const policies = parts.map(policyOf);
  return new Set(policies.map((policy) => JSON.stringify(policy))).size === 1 ? policies[0] : undefined;
}

function networkToNomad({ ports, networkMode, dns, hostname }: Group): JsonObject {
  const portToNomad = (port: Port): JsonObject => ({
    Label: port.label,
    Value: port.static ?? 0,
    To: port.to ?? 0,
    HostNetwork: port.hostNetwork ?? 'default',
    ...withoutUndefined({ Address: port.address, Protocol: port.protocol }),
  });
  const reserved = ports.filter((port) => port.static !== undefined);
  const dynamic = ports.filter((port) => port.static === undefined);
  const labelOf = (port: Port): string => port.label;
  return withoutUndefined({
    Mode: networkMode ?? '',
    MBits: 0,
    Hostname: hostname,
    DNS: dns && { Servers: dns.servers, Searches: dns.searches, Options: dns.options },
    ReservedPorts: listOrNull(reserved, portToNomad),
    DynamicPorts: listOrNull(dynamic, portToNomad),
    PortOrder: unusualOrder(ports.map(labelOf), [...reserved, ...dynamic].map(labelOf)),
  });
}

/** A copy with one more value, and with the blocks that lead to it. */
function withField(object: JsonObject, [key = '', ...rest]: JsonPath, value: Json): JsonObject {
  return { ...object, [key]: withValue(object[key], rest, value) };
}

function withValue(current: Json | undefined, path: JsonPath, value: Json): Json {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (typeof step === 'string') return withField(isObject(current) ? current : {}, path, value);
  const items = isList(current) ? [...current] : [];
  while (items.length <= step) items.push({});
  return items.with(step, withValue(items[step], rest, value));
}
