import type { JsonObject } from '@roost/shared/data';
import type { JobType } from '@roost/shared/job';
import { defaultMigrate, defaultReschedule, defaultRestart, defaultUpdate } from '../nomad/model/defaults.ts';
import { isObject } from '../nomad/model/json-values.ts';
import { migrateToNomad, rescheduleToNomad, restartToNomad, updateToNomad } from '../nomad/model/policies-to-nomad.ts';

/** A block of a job in Nomad's JSON form, and where it is. */
export interface Spot {
  /** As HCL calls it. */
  readonly type: string;
  readonly json: JsonObject;
  /** Among the blocks of its type. */
  readonly index: number;
  readonly parent?: Spot;
  readonly jobType: JobType;
}

/** What the block's fields are when a job file leaves them out, besides "", 0 and false where Nomad prints those. */
export function defaultsAt({ type, json, index, parent, jobType }: Spot): JsonObject {
  switch (type) {
    case 'job':
      return { ...jobDefaults, ID: json.ID, Name: json.ID };
    case 'group':
      return { Count: (isObject(json.Scaling) ? json.Scaling.Min : undefined) ?? 1 };
    case 'update': {
      const usual = updateToNomad(defaultUpdate(jobType));
      return { ...usual, ...inherited(parent, 'Update'), Stagger: usual.Stagger };
    }
    case 'restart':
      return {
        ...restartToNomad(defaultRestart(jobType)),
        ...inherited(parent, 'RestartPolicy'),
        RenderTemplates: false,
      };
    case 'reschedule':
      return rescheduleToNomad(defaultReschedule(jobType));
    case 'migrate':
      return migrateToNomad(defaultMigrate);
    case 'service':
      return { ...checkDefaults, Provider: 'consul', TaskName: parent?.type === 'task' ? parent.json.Name : '' };
    case 'check':
      return { ...checkDefaults, Name: `service: "${parent?.json.Name}" check${index === 0 ? '' : ` ${index + 1}`}` };
    case 'readiness_probe':
    case 'liveness_probe':
    case 'startup_probe':
      return {
        ...checkDefaults,
        Name: type.replace('_probe', ''),
        InitialDelay: 0,
        FailureThreshold: 3,
        SuccessThreshold: 1,
      };
    case 'file':
      return { Perms: json.Folder ? '0755' : '0644' };
    case 'item':
      return { Path: json.Key };
    default:
      return fixedDefaults[type] ?? {};
  }
}

/** A group's update block is merged over its job's, and a task's restart block over its group's. */
function inherited(owner: Spot | undefined, key: string): JsonObject {
  const outer = owner?.parent?.json[key];
  return isObject(outer) ? outer : {};
}

const jobDefaults: JsonObject = {
  Region: 'global',
  Namespace: 'default',
  Type: 'service',
  Priority: 50,
  AllAtOnce: false,
  Datacenters: ['*'],
  NodePool: 'default',
};

const checkDefaults: JsonObject = { AddressMode: 'auto', OnUpdate: 'require_healthy', Protocol: 'http', Method: 'GET' };

const fixedDefaults: Readonly<Record<string, JsonObject>> = {
  affinity: { Operand: '=', Weight: 50 },
  artifact: { GetterMode: 'any', GetterInsecure: false, RelativeDest: 'local/' },
  change_script: { Timeout: 5e9, FailOnError: false },
  check_restart: { Grace: 1e9 },
  constraint: { Operand: '=' },
  disconnect: { LostAfter: 0, Replace: true, Reconcile: 'best_score' },
  dns: { Servers: [], Searches: [], Options: [] },
  env_source: { Optional: false, Prefix: '' },
  ephemeral_disk: { Sticky: false, Migrate: false, SizeMB: 300 },
  identity: { Name: 'default' },
  logs: { Disabled: false, MaxFiles: 10, MaxFileSizeMB: 10 },
  network: { MBits: 0 },
  parameterized: { Payload: 'optional' },
  periodic: { Enabled: true, Spec: '', ProhibitOverlap: false, TimeZone: 'UTC' },
  port: { HostNetwork: 'default' },
  resources: { CPU: 100, Cores: 0, MemoryMB: 300, MemoryMaxMB: 0, DiskMB: 0, IOPS: 0, SecretsMB: 0 },
  spread: { Weight: 50 },
  starts_after: { Condition: 'started', Optional: false },
  task: { KillTimeout: 5e9 },
  template: {
    SourcePath: '',
    EmbeddedTmpl: '',
    ChangeMode: 'restart',
    ChangeSignal: '',
    Once: false,
    Splay: 5e9,
    Perms: '0644',
    LeftDelim: '{{',
    RightDelim: '}}',
    Envvars: false,
    ErrMissingKey: false,
  },
  variable_files: { Perms: '0644', Optional: false },
  volume_mount: { ReadOnly: false, PropagationMode: 'private', SELinuxLabel: '' },
};

/** Every job has these in JSON. Any other block says something by being there. */
export const idleWhenEmpty: ReadonlySet<string> = new Set([
  'ephemeral_disk',
  'logs',
  'migrate',
  'network',
  'reschedule',
  'resources',
  'restart',
  'update',
]);
