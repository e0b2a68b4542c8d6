import {
  BOOL,
  block,
  blocks,
  extension,
  INT,
  LABEL,
  nullable,
  plain,
  STRING,
  STRING_MAP,
  STRINGS,
  struct,
  UINT,
} from './field.ts';
import { affinity, constraint } from './placement.ts';

const port = struct({
  Label: LABEL,
  Value: plain('static', INT),
  To: plain('to', INT),
  HostNetwork: plain('host_network', STRING),
  IgnoreCollision: plain('ignore_collision', BOOL),
  Address: extension('address', STRING),
  Protocol: extension('protocol', STRING),
});

const dns = struct({
  Servers: nullable('servers', STRINGS),
  Searches: nullable('searches', STRINGS),
  Options: nullable('options', STRINGS),
});

const cni = struct({
  Args: nullable('args', STRING_MAP),
});

export const network = struct({
  Mode: plain('mode', STRING),
  Device: plain('device', STRING),
  CIDR: plain('cidr', STRING),
  IP: plain('ip', STRING),
  DNS: block('dns', dns),
  ReservedPorts: blocks('reserved_ports', port),
  DynamicPorts: blocks('port', port),
  Hostname: plain('hostname', STRING),
  MBits: nullable('mbits', INT),
  CNI: block('cni', cni),
  PortOrder: extension('port_order', STRINGS),
});

const device = struct({
  Name: LABEL,
  Count: nullable('count', UINT),
  Constraints: blocks('constraint', constraint),
  Affinities: blocks('affinity', affinity),
});

const numa = struct({
  Affinity: plain('affinity', STRING),
  Devices: nullable('devices', STRINGS),
});

export const resources = struct({
  CPU: nullable('cpu', INT),
  Cores: nullable('cores', INT),
  MemoryMB: nullable('memory', INT),
  MemoryMaxMB: nullable('memory_max', INT),
  DiskMB: nullable('disk', INT),
  Networks: blocks('network', network),
  Devices: blocks('device', device),
  NUMA: block('numa', numa),
  SecretsMB: nullable('secrets', INT),
  IOPS: nullable('iops', INT),
});

export const logs = struct({
  MaxFiles: nullable('max_files', INT),
  MaxFileSizeMB: nullable('max_file_size', INT),
  Enabled: nullable('enabled', BOOL),
  Disabled: nullable('disabled', BOOL),
});
