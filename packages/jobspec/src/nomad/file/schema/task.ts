import { consul, identity, secret, vault } from './credentials.ts';
import {
  asExtension,
  BOOL,
  block,
  blocks,
  DURATION,
  extension,
  INT,
  jsonOnly,
  LABEL,
  mapAttributeOrBlock,
  nullable,
  OPAQUE,
  plain,
  required,
  STRING,
  STRINGS,
  struct,
} from './field.ts';
import { affinity, constraint } from './placement.ts';
import { restart, taskScaling } from './policies.ts';
import { logs, resources } from './resources.ts';
import { probe, service } from './service.ts';
import { csiPlugin, volumeMount } from './storage.ts';

const lifecycle = struct({
  Hook: required(plain('hook', STRING)),
  Sidecar: plain('sidecar', BOOL),
  Order: extension('order', INT),
});

const envSource = struct({
  Kind: LABEL,
  Name: extension('name', STRING),
  Value: extension('value', STRING),
  Path: extension('path', STRING),
  Key: extension('key', STRING),
  Prefix: extension('prefix', STRING),
  Optional: extension('optional', BOOL),
});

const artifact = struct({
  GetterSource: nullable('source', STRING),
  GetterOptions: mapAttributeOrBlock('options'),
  GetterHeaders: mapAttributeOrBlock('headers'),
  GetterMode: nullable('mode', STRING),
  GetterInsecure: nullable('insecure', BOOL),
  RelativeDest: nullable('destination', STRING),
  Chown: plain('chown', BOOL),
});

const changeScript = struct({
  Command: nullable('command', STRING),
  Args: nullable('args', STRINGS, []),
  Timeout: nullable('timeout', DURATION, 5e9),
  FailOnError: nullable('fail_on_error', BOOL, false),
});

const wait = struct({
  Min: nullable('min', DURATION),
  Max: nullable('max', DURATION),
});

const template = struct({
  SourcePath: nullable('source', STRING),
  DestPath: nullable('destination', STRING),
  EmbeddedTmpl: nullable('data', STRING),
  ChangeMode: nullable('change_mode', STRING, 'restart'),
  ChangeScript: block('change_script', changeScript),
  ChangeSignal: nullable('change_signal', STRING),
  Once: nullable('once', BOOL),
  Splay: nullable('splay', DURATION, 5e9),
  Perms: nullable('perms', STRING, '0644'),
  Uid: nullable('uid', INT),
  Gid: nullable('gid', INT),
  LeftDelim: nullable('left_delimiter', STRING),
  RightDelim: nullable('right_delimiter', STRING),
  Envvars: nullable('env', BOOL),
  VaultGrace: nullable('vault_grace', DURATION),
  Wait: block('wait', wait),
  ErrMissingKey: nullable('error_on_missing_key', BOOL, false),
});

const ownership = {
  Perms: extension('perms', STRING),
  Uid: extension('uid', INT),
  Gid: extension('gid', INT),
};

const file = struct({
  Path: LABEL,
  Folder: extension('folder', BOOL),
  ...ownership,
  Data: extension('data', STRING),
  DataBase64: extension('data_base64', STRING),
});

const item = struct({
  Key: LABEL,
  Path: extension('path', STRING),
  Perms: ownership.Perms,
});

const variableFiles = struct({
  Variable: LABEL,
  Destination: required(extension('destination', STRING)),
  ...ownership,
  Optional: extension('optional', BOOL),
  Items: asExtension(blocks('item', item)),
});

const dispatchPayload = struct({
  File: plain('file', STRING),
});

const action = struct({
  Name: LABEL,
  Command: required(plain('command', STRING)),
  Args: nullable('args', STRINGS),
});

const cron = struct({
  Start: plain('start', STRING),
  End: plain('end', STRING),
  Timezone: plain('timezone', STRING),
});

const schedule = struct({
  Cron: block('cron', cron),
});

export const task = struct({
  Name: LABEL,
  Driver: plain('driver', STRING),
  User: plain('user', STRING),
  Lifecycle: block('lifecycle', lifecycle),
  Config: block('config', OPAQUE),
  Constraints: blocks('constraint', constraint),
  Affinities: blocks('affinity', affinity),
  Env: mapAttributeOrBlock('env'),
  Services: blocks('service', service),
  Resources: block('resources', resources),
  RestartPolicy: block('restart', restart),
  Meta: mapAttributeOrBlock('meta'),
  KillTimeout: nullable('kill_timeout', DURATION),
  LogConfig: block('logs', logs),
  Artifacts: blocks('artifact', artifact),
  Vault: block('vault', vault),
  Consul: block('consul', consul),
  Templates: blocks('template', template),
  DispatchPayload: block('dispatch_payload', dispatchPayload),
  VolumeMounts: blocks('volume_mount', volumeMount),
  CSIPluginConfig: { ...block('csi_plugin', csiPlugin), unset: undefined },
  Leader: plain('leader', BOOL),
  ShutdownDelay: plain('shutdown_delay', DURATION),
  KillSignal: plain('kill_signal', STRING),
  Kind: plain('kind', STRING),
  ScalingPolicies: blocks('scaling', taskScaling),
  Secrets: blocks('secret', secret),
  Identity: jsonOnly(identity),
  Identities: blocks('identity', identity),
  Actions: blocks('action', action),
  Schedule: block('schedule', schedule),
  Files: asExtension(blocks('file', file)),
  VariableFiles: asExtension(blocks('variable_files', variableFiles)),
  EnvSources: asExtension(blocks('env_source', envSource)),
  Expansion: extension('expansion', STRING),
  ReadinessProbe: asExtension(block('readiness_probe', probe)),
  LivenessProbe: asExtension(block('liveness_probe', probe)),
  StartupProbe: asExtension(block('startup_probe', probe)),
});
