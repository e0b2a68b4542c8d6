import { BOOL, block, DURATION, INT, LABEL, nullable, plain, STRING, STRINGS, struct } from './field.ts';

const mountOptions = struct({
  FSType: plain('fs_type', STRING),
  MountFlags: nullable('mount_flags', STRINGS),
});

export const volume = struct({
  Name: LABEL,
  Type: plain('type', STRING),
  Source: plain('source', STRING),
  ReadOnly: plain('read_only', BOOL),
  Sticky: plain('sticky', BOOL),
  AccessMode: plain('access_mode', STRING),
  AttachmentMode: plain('attachment_mode', STRING),
  MountOptions: block('mount_options', mountOptions),
  PerAlloc: plain('per_alloc', BOOL),
});

export const volumeMount = struct({
  Volume: nullable('volume', STRING),
  Destination: nullable('destination', STRING),
  ReadOnly: nullable('read_only', BOOL),
  PropagationMode: nullable('propagation_mode', STRING),
  SELinuxLabel: nullable('selinux_label', STRING),
});

export const ephemeralDisk = struct({
  Sticky: nullable('sticky', BOOL),
  Migrate: nullable('migrate', BOOL),
  SizeMB: nullable('size', INT),
});

export const csiPlugin = struct({
  ID: plain('id', STRING),
  Type: plain('type', STRING),
  MountDir: plain('mount_dir', STRING),
  StagePublishBaseDir: plain('stage_publish_base_dir', STRING),
  HealthTimeout: plain('health_timeout', DURATION),
});
