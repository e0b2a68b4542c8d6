import { consul, secret, vault } from './credentials.ts';
import {
  asExtension,
  BOOL,
  block,
  blocks,
  DURATION,
  extension,
  INT,
  LABEL,
  mapAttributeOrBlock,
  mapOf,
  nullable,
  STRING,
  STRINGS,
  struct,
} from './field.ts';
import { affinity, constraint, spread } from './placement.ts';
import { disconnect, groupScaling, migrate, reschedule, restart, update } from './policies.ts';
import { network } from './resources.ts';
import { service } from './service.ts';
import { ephemeralDisk, volume } from './storage.ts';
import { task } from './task.ts';

const anchor = struct({
  Name: LABEL,
  Volumes: nullable('volumes', STRINGS),
});

const dependency = struct({
  Group: LABEL,
  Condition: extension('condition', STRING),
  Optional: extension('optional', BOOL),
});

export const group = struct(
  {
    Name: { ...LABEL, unset: null },
    Count: nullable('count', INT),
    Constraints: blocks('constraint', constraint),
    Affinities: blocks('affinity', affinity),
    Tasks: blocks('task', task),
    Spreads: blocks('spread', spread),
    Volumes: block('volume', mapOf(volume)),
    RestartPolicy: block('restart', restart),
    Disconnect: block('disconnect', disconnect),
    ReschedulePolicy: block('reschedule', reschedule),
    EphemeralDisk: block('ephemeral_disk', ephemeralDisk),
    Update: block('update', update),
    Migrate: block('migrate', migrate),
    Networks: blocks('network', network),
    Meta: mapAttributeOrBlock('meta'),
    Services: blocks('service', service),
    ShutdownDelay: nullable('shutdown_delay', DURATION),
    StopAfterClientDisconnect: nullable('stop_after_client_disconnect', DURATION),
    MaxClientDisconnect: nullable('max_client_disconnect', DURATION),
    Scaling: block('scaling', groupScaling),
    Consul: block('consul', consul),
    PreventRescheduleOnLost: nullable('prevent_reschedule_on_lost', BOOL),
    Anchors: asExtension(blocks('anchor', anchor)),
    StartsAfter: asExtension(blocks('starts_after', dependency)),
    MayComplete: extension('may_complete', BOOL),
    Labels: asExtension(mapAttributeOrBlock('labels')),
    RolloutKey: extension('rollout_key', STRING),
  },
  {
    vault: block('vault', vault),
    secrets: blocks('secret', secret),
  },
);
