import { connect } from './connect.ts';
import { identity } from './credentials.ts';
import {
  BOOL,
  block,
  blocks,
  DURATION,
  extension,
  INT,
  mapAttributeOrBlock,
  mapOf,
  nullable,
  plain,
  STRING,
  STRINGS,
  struct,
} from './field.ts';

const checkRestart = struct({
  Limit: plain('limit', INT),
  Grace: nullable('grace', DURATION),
  IgnoreWarnings: plain('ignore_warnings', BOOL),
});

const check = struct({
  Name: plain('name', STRING),
  Type: plain('type', STRING),
  Command: plain('command', STRING),
  Args: nullable('args', STRINGS),
  Path: plain('path', STRING),
  Protocol: plain('protocol', STRING),
  PortLabel: plain('port', STRING),
  Expose: plain('expose', BOOL),
  AddressMode: plain('address_mode', STRING),
  Advertise: plain('advertise', STRING),
  Interval: plain('interval', DURATION),
  Timeout: plain('timeout', DURATION),
  InitialStatus: plain('initial_status', STRING),
  Notes: plain('notes', STRING),
  TLSServerName: plain('tls_server_name', STRING),
  TLSSkipVerify: plain('tls_skip_verify', BOOL),
  Header: { ...mapAttributeOrBlock('header'), shape: mapOf(STRINGS) },
  Method: plain('method', STRING),
  CheckRestart: block('check_restart', checkRestart),
  GRPCService: plain('grpc_service', STRING),
  GRPCUseTLS: plain('grpc_use_tls', BOOL),
  TaskName: plain('task', STRING),
  SuccessBeforePassing: plain('success_before_passing', INT),
  FailuresBeforeCritical: plain('failures_before_critical', INT),
  FailuresBeforeWarning: plain('failures_before_warning', INT),
  Body: plain('body', STRING),
  OnUpdate: plain('on_update', STRING),
  AcceptRedirects: extension('accept_redirects', BOOL),
  HeaderOrder: extension('header_order', STRINGS),
});

export const probe = struct({
  ...check.fields,
  InitialDelay: extension('initial_delay', DURATION),
  FailureThreshold: extension('failure_threshold', INT),
  SuccessThreshold: extension('success_threshold', INT),
});

const weights = struct({
  Passing: plain('passing', INT),
  Warning: plain('warning', INT),
});

export const service = struct({
  Name: plain('name', STRING),
  Tags: nullable('tags', STRINGS),
  CanaryTags: nullable('canary_tags', STRINGS),
  EnableTagOverride: plain('enable_tag_override', BOOL),
  PortLabel: plain('port', STRING),
  AddressMode: plain('address_mode', STRING),
  Address: plain('address', STRING),
  Checks: blocks('check', check),
  CheckRestart: block('check_restart', checkRestart),
  Connect: block('connect', connect),
  Meta: mapAttributeOrBlock('meta'),
  CanaryMeta: mapAttributeOrBlock('canary_meta'),
  TaggedAddresses: mapAttributeOrBlock('tagged_addresses'),
  TaskName: plain('task', STRING),
  OnUpdate: plain('on_update', STRING),
  Identity: block('identity', identity),
  Weights: block('weights', weights),
  Provider: plain('provider', STRING),
  Cluster: plain('cluster', STRING),
  Kind: plain('kind', STRING),
});
