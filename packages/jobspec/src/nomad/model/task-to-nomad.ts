import type { JsonObject } from '@roost/shared/data';
import type { EnvSource, Lifecycle, Task } from '@roost/shared/job';
import type { Check, Probe, Service } from '@roost/shared/service';
import { withoutUndefined } from '../../optional.ts';
import { configToNomad } from './config-to-nomad.ts';
import {
  artifactToNomad,
  carriedFileToNomad,
  identityToNomad,
  templateToNomad,
  variableFilesToNomad,
  volumeMountToNomad,
} from './files-to-nomad.ts';
import { listOrNull, mapOrNull, nanoseconds } from './nomad-values.ts';
import { unusualOrder } from './order.ts';
import { affinityToNomad, constraintToNomad, restartToNomad } from './policies-to-nomad.ts';

export function taskToNomad(task: Task): JsonObject {
  const { resources, logs, probes } = task;
  return withoutUndefined({
    Name: task.name,
    Driver: task.config.driver,
    Config: configToNomad(task.config),
    User: task.user ?? '',
    Env: mapOrNull(task.env),
    Meta: mapOrNull(task.meta),
    Constraints: listOrNull(task.constraints, constraintToNomad),
    Affinities: listOrNull(task.affinities, affinityToNomad),
    Resources: {
      CPU: resources.cpuMhz,
      Cores: 0,
      MemoryMB: resources.memoryMiB,
      MemoryMaxMB: resources.memoryMaxMiB === 0 ? -1 : (resources.memoryMaxMiB ?? 0),
      DiskMB: 0,
      IOPS: 0,
      SecretsMB: 0,
    },
    Templates: listOrNull(task.templates, templateToNomad),
    Artifacts: listOrNull(task.artifacts, artifactToNomad),
    VolumeMounts: listOrNull(task.volumeMounts, volumeMountToNomad),
    Identity: task.identity ? identityToNomad(task.identity) : null,
    RestartPolicy: restartToNomad(task.restart),
    KillSignal: task.killSignal ?? '',
    KillTimeout: nanoseconds(task.killTimeoutMs),
    ShutdownDelay: nanoseconds(task.shutdownDelayMs ?? 0),
    Leader: task.isLeader ?? false,
    Lifecycle: task.lifecycle ? lifecycleToNomad(task.lifecycle) : null,
    DispatchPayload: task.payloadFile === undefined ? null : { File: task.payloadFile },
    LogConfig: { Disabled: !logs.isEnabled, MaxFiles: logs.maxFiles, MaxFileSizeMB: logs.maxFileSizeMiB },
    Services: listOrNull(task.services, (service) => serviceToNomad(service, task.name)),
    Files: task.files?.map(carriedFileToNomad),
    VariableFiles: task.variableFiles?.map(variableFilesToNomad),
    EnvSources: task.envSources?.map(envSourceToNomad),
    Expansion: task.expansion,
    ReadinessProbe: probes?.readiness && probeToNomad(probes.readiness),
    LivenessProbe: probes?.liveness && probeToNomad(probes.liveness),
    StartupProbe: probes?.startup && probeToNomad(probes.startup),
  });
}

function lifecycleToNomad({ hook, isSidecar, order }: Lifecycle): JsonObject {
  return withoutUndefined({ Hook: hook, Sidecar: isSidecar, Order: order });
}

function envSourceToNomad(source: EnvSource): JsonObject {
  switch (source.kind) {
    case 'value':
    case 'runtime':
      return { Kind: source.kind, Name: source.name, Value: source.value };
    case 'item':
      return { Kind: source.kind, Name: source.name, Path: source.path, Key: source.key, Optional: source.isOptional };
    case 'items':
      return { Kind: source.kind, Prefix: source.prefix, Path: source.path, Optional: source.isOptional };
    case 'frontends':
      return { Kind: source.kind };
  }
}

function probeToNomad(probe: Probe): JsonObject {
  return {
    ...checkToNomad(probe.check),
    InitialDelay: nanoseconds(probe.initialDelayMs),
    FailureThreshold: probe.failureThreshold,
    SuccessThreshold: probe.successThreshold,
  };
}

export function serviceToNomad(service: Service, taskName: string): JsonObject {
  return {
    Name: service.name,
    PortLabel: service.port,
    AddressMode: service.addressMode,
    TaskName: taskName,
    Provider: service.provider ?? 'consul',
    Address: service.address ?? '',
    OnUpdate: 'require_healthy',
    Tags: listOrNull(service.tags, String),
    CanaryTags: listOrNull(service.canaryTags, String),
    Meta: mapOrNull(service.meta ?? {}),
    CanaryMeta: mapOrNull(service.canaryMeta ?? {}),
    Checks: listOrNull(service.checks, checkToNomad),
  };
}

function checkToNomad(check: Check): JsonObject {
  const { restart, successThreshold, failureThreshold } = check;
  return {
    Name: check.name,
    Type: check.type,
    PortLabel: check.port,
    AddressMode: check.addressMode === 'auto' ? '' : check.addressMode,
    Interval: nanoseconds(check.intervalMs),
    Timeout: nanoseconds(check.timeoutMs),
    OnUpdate: check.onUpdate,
    ...(restart && {
      CheckRestart: {
        Limit: restart.limit,
        Grace: nanoseconds(restart.graceMs),
        IgnoreWarnings: restart.ignoresWarnings,
      },
    }),
    ...(successThreshold && { SuccessBeforePassing: successThreshold }),
    ...(failureThreshold && { FailuresBeforeCritical: failureThreshold }),
    ...(check.type === 'script' && { Command: check.command, Args: check.args, TaskName: check.task ?? '' }),
    ...(check.type === 'grpc' && {
      GRPCService: check.service,
      GRPCUseTLS: check.usesTls,
      TLSSkipVerify: check.tlsSkipVerify,
      TLSServerName: check.tlsServerName,
    }),
    ...(check.type === 'http' && requestToNomad(check)),
  };
}

function requestToNomad(check: Extract<Check, { type: 'http' }>): JsonObject {
  const headerNames = check.headers.map(({ name }) => name);
  return withoutUndefined({
    Protocol: check.protocol,
    Method: check.method,
    Path: check.path,
    Header: mapOrNull(Object.fromEntries(check.headers.map(({ name, values }) => [name, values]))),
    HeaderOrder: unusualOrder(headerNames, headerNames.toSorted()),
    Body: check.body,
    TLSSkipVerify: check.tlsSkipVerify,
    TLSServerName: check.tlsServerName,
    AcceptRedirects: check.acceptsRedirects,
  });
}
