import { secret, vault } from './credentials.ts';
import {
  BOOL,
  block,
  blocks,
  extension,
  INT,
  jsonOnly,
  LABEL,
  mapAttributeOrBlock,
  nullable,
  plain,
  STRING,
  STRING_MAP,
  STRINGS,
  struct,
  UINT,
} from './field.ts';
import { group } from './group.ts';
import { affinity, constraint, spread } from './placement.ts';
import { migrate, reschedule, update } from './policies.ts';
import { task } from './task.ts';

const strategy = struct({
  MaxParallel: nullable('max_parallel', INT),
  OnFailure: nullable('on_failure', STRING),
});

const region = struct({
  Name: LABEL,
  Count: nullable('count', INT),
  Datacenters: nullable('datacenters', STRINGS),
  NodePool: plain('node_pool', STRING),
  Meta: block('meta', STRING_MAP),
});

const multiregion = struct({
  Strategy: block('strategy', strategy),
  Regions: blocks('region', region),
});

export const periodic = struct({
  Enabled: nullable('enabled', BOOL),
  Spec: nullable('cron', STRING),
  Specs: nullable('crons', STRINGS),
  SpecType: jsonOnly(STRING),
  ProhibitOverlap: nullable('prohibit_overlap', BOOL),
  TimeZone: nullable('time_zone', STRING),
});

const parameterized = struct({
  Payload: plain('payload', STRING),
  MetaRequired: nullable('meta_required', STRINGS),
  MetaOptional: nullable('meta_optional', STRINGS),
});

const link = struct({
  Label: plain('label', STRING),
  URL: plain('url', STRING),
});

const ui = struct({
  Description: plain('description', STRING),
  Links: blocks('link', link),
});

const versionTag = struct({
  Name: jsonOnly(STRING, ''),
  Description: jsonOnly(STRING, ''),
  TaggedTime: jsonOnly(INT, 0),
});

export const job = struct(
  {
    Region: nullable('region', STRING),
    Namespace: nullable('namespace', STRING),
    ID: nullable('id', STRING),
    Name: nullable('name', STRING),
    Type: nullable('type', STRING),
    Priority: nullable('priority', INT),
    AllAtOnce: nullable('all_at_once', BOOL),
    Datacenters: nullable('datacenters', STRINGS),
    NodePool: nullable('node_pool', STRING),
    Constraints: blocks('constraint', constraint),
    Affinities: blocks('affinity', affinity),
    TaskGroups: blocks('group', group),
    Update: block('update', update),
    Multiregion: block('multiregion', multiregion),
    Spreads: blocks('spread', spread),
    Periodic: block('periodic', periodic),
    ParameterizedJob: block('parameterized', parameterized),
    Reschedule: block('reschedule', reschedule),
    Migrate: block('migrate', migrate),
    Meta: mapAttributeOrBlock('meta'),
    UI: block('ui', ui),
    Stop: jsonOnly(BOOL),
    ParentID: jsonOnly(STRING),
    Dispatched: jsonOnly(BOOL, false),
    DispatchIdempotencyToken: jsonOnly(STRING),
    Payload: jsonOnly(STRING),
    ConsulNamespace: jsonOnly(STRING),
    VaultNamespace: jsonOnly(STRING),
    NomadTokenID: jsonOnly(STRING),
    Status: jsonOnly(STRING),
    StatusDescription: jsonOnly(STRING),
    Stable: jsonOnly(BOOL),
    Version: jsonOnly(UINT),
    SubmitTime: jsonOnly(INT),
    CreateIndex: jsonOnly(UINT),
    ModifyIndex: jsonOnly(UINT),
    JobModifyIndex: jsonOnly(UINT),
    VersionTag: jsonOnly(versionTag),
    Sensitive: extension('sensitive', STRINGS),
    RevisionHistoryLimit: extension('revision_history_limit', INT),
  },
  {
    tasks: blocks('task', task),
    vault: block('vault', vault),
    secrets: blocks('secret', secret),
  },
);
