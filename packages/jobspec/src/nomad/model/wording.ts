import { ownValue } from '@roost/shared/data';
import { unicodeEscapeOf } from '@roost/shared/go-text';

/** What a job file calls one of Nomad's JSON keys. A driver's keys are the same in both. */
export function hclNameOf(key: string): string {
  return (
    ownValue(irregularNames, key) ?? key.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '_').toLowerCase()
  );
}

/** A user's word, short enough for a message and with nothing in it that a terminal would act on. */
export function quote(text: string): string {
  const quoted = JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
  return quoted.replace(/\p{Cc}/gu, unicodeEscapeOf);
}

const irregularNames: Readonly<Record<string, string>> = {
  Actions: 'action',
  Affinities: 'affinity',
  Anchors: 'anchor',
  Artifacts: 'artifact',
  Audience: 'aud',
  CSIPluginConfig: 'csi_plugin',
  Checks: 'check',
  Constraints: 'constraint',
  DestPath: 'destination',
  Devices: 'device',
  DiskMB: 'disk',
  DynamicPorts: 'port',
  EmbeddedTmpl: 'data',
  EnvSources: 'env_source',
  Envvars: 'env',
  ErrMissingKey: 'error_on_missing_key',
  Files: 'file',
  GetterHeaders: 'headers',
  GetterInsecure: 'insecure',
  GetterMode: 'mode',
  GetterOptions: 'options',
  GetterSource: 'source',
  Identities: 'identity',
  Items: 'item',
  LTarget: 'attribute',
  LeftDelim: 'left_delimiter',
  LogConfig: 'logs',
  MBits: 'mbits',
  MaxFileSizeMB: 'max_file_size',
  MemoryMB: 'memory',
  MemoryMaxMB: 'memory_max',
  Networks: 'network',
  Operand: 'operator',
  ParameterizedJob: 'parameterized',
  PortLabel: 'port',
  RTarget: 'value',
  RelativeDest: 'destination',
  ReschedulePolicy: 'reschedule',
  ReservedPorts: 'port',
  RestartPolicy: 'restart',
  RightDelim: 'right_delimiter',
  SELinuxLabel: 'selinux_label',
  ScalingPolicies: 'scaling',
  Secrets: 'secret',
  SecretsMB: 'secrets',
  Services: 'service',
  SizeMB: 'size',
  SourcePath: 'source',
  Spec: 'cron',
  Specs: 'crons',
  SpreadTarget: 'target',
  Spreads: 'spread',
  TaskGroups: 'group',
  TaskName: 'task',
  Tasks: 'task',
  Templates: 'template',
  Value: 'static',
  VolumeMounts: 'volume_mount',
  Volumes: 'volume',
};
