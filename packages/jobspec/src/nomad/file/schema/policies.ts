import {
  BOOL,
  block,
  DURATION,
  extension,
  INT,
  jsonOnly,
  LABEL,
  nullable,
  OPAQUE,
  plain,
  QUANTITY,
  required,
  STRING,
  STRING_MAP,
  struct,
  UINT,
} from './field.ts';

export const update = struct({
  Stagger: nullable('stagger', DURATION),
  MaxParallel: nullable('max_parallel', INT),
  HealthCheck: nullable('health_check', STRING),
  MinHealthyTime: nullable('min_healthy_time', DURATION),
  HealthyDeadline: nullable('healthy_deadline', DURATION),
  ProgressDeadline: nullable('progress_deadline', DURATION),
  Canary: nullable('canary', INT),
  AutoRevert: nullable('auto_revert', BOOL),
  AutoPromote: nullable('auto_promote', BOOL),
  NewNodes: extension('new_nodes', STRING),
  MaxSurge: extension('max_surge', QUANTITY),
  MaxUnavailable: extension('max_unavailable', QUANTITY),
  Strategy: extension('strategy', STRING),
  SharedVolumes: extension('shared_volumes', BOOL),
});

export const migrate = struct({
  MaxParallel: nullable('max_parallel', INT),
  HealthCheck: nullable('health_check', STRING),
  MinHealthyTime: nullable('min_healthy_time', DURATION),
  HealthyDeadline: nullable('healthy_deadline', DURATION),
});

export const restart = struct({
  Interval: nullable('interval', DURATION),
  Attempts: nullable('attempts', INT),
  Delay: nullable('delay', DURATION),
  Mode: nullable('mode', STRING),
  RenderTemplates: nullable('render_templates', BOOL),
  MaxDelay: extension('max_delay', DURATION),
});

export const reschedule = struct({
  Attempts: nullable('attempts', INT),
  Interval: nullable('interval', DURATION),
  Delay: nullable('delay', DURATION),
  DelayFunction: nullable('delay_function', STRING),
  MaxDelay: nullable('max_delay', DURATION),
  Unlimited: nullable('unlimited', BOOL),
});

export const disconnect = struct({
  LostAfter: nullable('lost_after', DURATION),
  StopOnClientAfter: nullable('stop_on_client_after', DURATION),
  Replace: nullable('replace', BOOL),
  Reconcile: nullable('reconcile', STRING),
});

const scaling = struct({
  Min: nullable('min', INT),
  Max: nullable('max', INT),
  Policy: block('policy', OPAQUE),
  Enabled: nullable('enabled', BOOL),
  Type: plain('type', STRING),
  ID: jsonOnly(STRING, ''),
  Namespace: jsonOnly(STRING, ''),
  Target: jsonOnly(STRING_MAP),
  CreateIndex: jsonOnly(UINT, 0),
  ModifyIndex: jsonOnly(UINT, 0),
});

export const groupScaling = struct({ ...scaling.fields, Max: required(nullable('max', INT)) });

/** Its label, "cpu" or "mem", stands for its type. */
export const taskScaling = struct(scaling.fields, { resource: LABEL });
