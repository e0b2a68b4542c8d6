import type { Json, JsonObject } from '@roost/shared/data';
import type { DriverConfig } from '@roost/shared/driver-config';
import type {
  Check,
  Constraint,
  Group,
  Job,
  JobType,
  Port,
  RestartPolicy,
  Service,
  Task,
  UpdatePolicy,
} from '@roost/shared/job';
import {
  defaultMigrate,
  defaultReschedule,
  defaultRestart,
  defaultStaggerNs,
  defaultUpdate,
  isBatch,
  isSystem,
} from './defaults.ts';
import type { Path } from './findings.ts';
import { isList, isObject, withoutUndefined } from './json-values.ts';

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
    Affinities: null,
    Spreads: null,
    Update: isBatch(job.type)
      ? null
      : updateToNomad(sharedBy(job.groups, (group) => group.update) ?? defaultUpdate(job.type)),
    TaskGroups: job.groups.map((group) => groupToNomad(group, job.type)),
    Periodic: null,
    ParameterizedJob: null,
    Multiregion: null,
    UI: null,
    Payload: null,
    ParentID: '',
    Dispatched: false,
    Stop: false,
    ConsulNamespace: '',
    VaultNamespace: '',
    NomadTokenID: '',
  };
  return job.keptFields.reduce((json, { path, value }) => withField(json, path, value), modelled);
}

function groupToNomad(group: Group, type: JobType): JsonObject {
  return {
    Name: group.name,
    Count: group.count,
    Meta: mapOrNull(group.meta),
    Constraints: listOrNull(group.constraints, constraintToNomad),
    Affinities: null,
    Spreads: null,
    Update: isBatch(type) ? null : updateToNomad(group.update),
    RestartPolicy: restartToNomad(sharedBy(group.tasks, (task) => task.restart) ?? defaultRestart(type)),
    ReschedulePolicy: isSystem(type) ? null : defaultReschedule(type),
    Migrate: type === 'service' ? defaultMigrate : null,
    EphemeralDisk: { Sticky: false, Migrate: false, SizeMB: 300 },
    Networks: group.ports.length > 0 ? [networkToNomad(group.ports)] : null,
    Services: listOrNull(group.services, (service) => serviceToNomad(service, '')),
    Volumes: null,
    Tasks: group.tasks.map(taskToNomad),
  };
}

/** The model has policies only where they apply. The block further out shows the one that all its parts share. */
function sharedBy<Part, Policy>(parts: readonly Part[], policyOf: (part: Part) => Policy): Policy | undefined {
  const policies = parts.map(policyOf);
  return new Set(policies.map((policy) => JSON.stringify(policy))).size === 1 ? policies[0] : undefined;
}

function updateToNomad(update: UpdatePolicy): JsonObject {
  return {
    Stagger: defaultStaggerNs,
    MaxParallel: update.maxParallel,
    Canary: update.canary,
    HealthCheck: update.healthCheck,
    MinHealthyTime: nanoseconds(update.minHealthyTimeMs),
    HealthyDeadline: nanoseconds(update.healthyDeadlineMs),
    ProgressDeadline: nanoseconds(update.progressDeadlineMs),
    AutoPromote: update.autoPromote,
    AutoRevert: update.autoRevert,
    NewNodes: update.newNodes,
  };
}

function restartToNomad({ attempts, intervalMs, delayMs, mode }: RestartPolicy): JsonObject {
  return {
    Attempts: attempts,
    Interval: nanoseconds(intervalMs),
    Delay: nanoseconds(delayMs),
    Mode: mode,
    RenderTemplates: false,
  };
}

function constraintToNomad({ attribute, operator, value }: Constraint): JsonObject {
  return { LTarget: attribute, Operand: operator, RTarget: value };
}

function networkToNomad(ports: readonly Port[]): JsonObject {
  const portToNomad = (port: Port): JsonObject => ({
    Label: port.label,
    Value: port.static ?? 0,
    To: port.to ?? 0,
    HostNetwork: 'default',
  });
  return {
    Mode: '',
    MBits: 0,
    ReservedPorts: listOrNull(
      ports.filter((port) => port.static !== undefined),
      portToNomad,
    ),
    DynamicPorts: listOrNull(
      ports.filter((port) => port.static === undefined),
      portToNomad,
    ),
  };
}

function serviceToNomad(service: Service, taskName: string): JsonObject {
  return {
    Name: service.name,
    PortLabel: service.port,
    AddressMode: service.addressMode,
    TaskName: taskName,
    Provider: 'consul',
    OnUpdate: 'require_healthy',
    Tags: null,
    Checks: listOrNull(service.checks, checkToNomad),
  };
}

function checkToNomad(check: Check): JsonObject {
  return {
    Name: check.name,
    Type: check.type,
    PortLabel: check.port,
    AddressMode: check.addressMode === 'auto' ? '' : check.addressMode,
    Interval: nanoseconds(check.intervalMs),
    Timeout: nanoseconds(check.timeoutMs),
    OnUpdate: check.onUpdate,
    ...(check.type === 'http' && {
      Protocol: check.protocol,
      Method: check.method,
      Path: check.path,
      Header: mapOrNull(Object.fromEntries(check.headers.map(({ name, values }) => [name, values]))),
      Body: check.body,
      TLSSkipVerify: check.tlsSkipVerify,
      TLSServerName: check.tlsServerName,
    }),
  };
}

function taskToNomad(task: Task): JsonObject {
  const { resources, logs } = task;
  return {
    Name: task.name,
    Driver: task.config.driver,
    Config: withoutUndefined(configToNomad(task.config)),
    User: task.user ?? '',
    Env: mapOrNull(task.env),
    Meta: mapOrNull(task.meta),
    Constraints: listOrNull(task.constraints, constraintToNomad),
    Affinities: null,
    Resources: {
      CPU: resources.cpuMhz,
      Cores: 0,
      MemoryMB: resources.memoryMiB,
      MemoryMaxMB: 0,
      DiskMB: 0,
      IOPS: 0,
      SecretsMB: 0,
    },
    RestartPolicy: restartToNomad(task.restart),
    KillSignal: task.killSignal ?? '',
    KillTimeout: nanoseconds(task.killTimeoutMs),
    ShutdownDelay: 0,
    Leader: false,
    Lifecycle: null,
    LogConfig: { Disabled: !logs.isEnabled, MaxFiles: logs.maxFiles, MaxFileSizeMB: logs.maxFileSizeMiB },
    Services: listOrNull(task.services, (service) => serviceToNomad(service, task.name)),
  };
}

function configToNomad(config: DriverConfig): JsonObject {
  const common = { command: config.command, args: config.args, work_dir: config.workDir };
  if (config.driver === 'raw_exec') return common;
  const { auth, imagePullTimeoutMs } = config;
  return {
    image: config.image,
    ...common,
    auth: auth && [
      withoutUndefined({
        username: auth.username,
        password: auth.password,
        email: auth.email,
        server_address: auth.serverAddress,
      }),
    ],
    auth_soft_fail: config.authSoftFail,
    force_pull: config.forcePull,
    image_pull_timeout: imagePullTimeoutMs === undefined ? undefined : `${imagePullTimeoutMs / 1000}s`,
    entrypoint: config.entrypoint,
    hostname: config.hostname,
    ports: config.ports,
    network_mode: config.networkMode,
    volumes: config.volumes,
    volume_driver: config.volumeDriver,
    labels: config.labels && [config.labels],
    privileged: config.privileged,
    cpu_hard_limit: config.cpuHardLimit,
    cpu_cfs_period: config.cpuCfsPeriodUs,
    memory_hard_limit: config.memoryHardLimitMiB,
    healthchecks: config.disableHealthcheck ? [{ disable: true }] : undefined,
  };
}

/** A copy with one more value, and with the blocks that lead to it. */
function withField(object: JsonObject, [key = '', ...rest]: Path, value: Json): JsonObject {
  return { ...object, [key]: withValue(object[key], rest, value) };
}

function withValue(current: Json | undefined, path: Path, value: Json): Json {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (typeof step === 'string') return withField(isObject(current) ? current : {}, path, value);
  const items = isList(current) ? [...current] : [];
  while (items.length <= step) items.push({});
  return items.with(step, withValue(items[step], rest, value));
}

function nanoseconds(ms: number): number {
  return Math.round(ms * 1e6);
}

function listOrNull<Item>(items: readonly Item[], convert: (item: Item) => Json): Json {
  return items.length > 0 ? items.map((item) => convert(item)) : null;
}

function mapOrNull(map: JsonObject): Json {
  return Object.keys(map).length > 0 ? map : null;
}
