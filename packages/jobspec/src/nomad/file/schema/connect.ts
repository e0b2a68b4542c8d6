import { identity } from './credentials.ts';
import {
  BOOL,
  block,
  blocks,
  DURATION,
  INT,
  jsonOnly,
  listOf,
  nullable,
  OPAQUE,
  plain,
  STRING,
  STRING_MAP,
  STRINGS,
  struct,
  UINT16,
} from './field.ts';
import { gateway } from './gateway.ts';
import { logs, resources } from './resources.ts';
import { volumeMount } from './storage.ts';

const exposedPath = struct({
  Path: plain('path', STRING),
  Protocol: plain('protocol', STRING),
  LocalPathPort: plain('local_path_port', INT),
  ListenerPort: plain('listener_port', STRING),
});

const expose = struct({
  Paths: blocks('path', exposedPath),
  Path: jsonOnly(listOf(exposedPath)),
});

const meshGateway = struct({
  Mode: plain('mode', STRING),
});

const upstream = struct({
  DestinationName: plain('destination_name', STRING),
  DestinationNamespace: plain('destination_namespace', STRING),
  DestinationPeer: plain('destination_peer', STRING),
  DestinationPartition: plain('destination_partition', STRING),
  DestinationType: plain('destination_type', STRING),
  LocalBindPort: plain('local_bind_port', INT),
  Datacenter: plain('datacenter', STRING),
  LocalBindAddress: plain('local_bind_address', STRING),
  LocalBindSocketPath: plain('local_bind_socket_path', STRING),
  LocalBindSocketMode: plain('local_bind_socket_mode', STRING),
  MeshGateway: block('mesh_gateway', meshGateway),
  Config: block('config', OPAQUE),
});

const transparentProxy = struct({
  UID: plain('uid', STRING),
  OutboundPort: plain('outbound_port', UINT16),
  ExcludeInboundPorts: nullable('exclude_inbound_ports', STRINGS),
  ExcludeOutboundPorts: nullable('exclude_outbound_ports', listOf(UINT16)),
  ExcludeOutboundCIDRs: nullable('exclude_outbound_cidrs', STRINGS),
  ExcludeUIDs: nullable('exclude_uids', STRINGS),
  NoDNS: plain('no_dns', BOOL),
});

const proxy = struct({
  LocalServiceAddress: plain('local_service_address', STRING),
  LocalServicePort: plain('local_service_port', INT),
  Expose: block('expose', expose),
  ExposeConfig: jsonOnly(expose),
  Upstreams: blocks('upstreams', upstream),
  TransparentProxy: block('transparent_proxy', transparentProxy),
  Config: block('config', OPAQUE),
});

const sidecarService = struct({
  Tags: nullable('tags', STRINGS),
  Port: plain('port', STRING),
  Proxy: block('proxy', proxy),
  DisableDefaultTCPCheck: plain('disable_default_tcp_check', BOOL),
  Meta: block('meta', STRING_MAP),
});

const sidecarTask = struct({
  Name: plain('name', STRING),
  Driver: plain('driver', STRING),
  User: plain('user', STRING),
  Config: block('config', OPAQUE),
  Env: block('env', STRING_MAP),
  Resources: block('resources', resources),
  Meta: block('meta', STRING_MAP),
  KillTimeout: nullable('kill_timeout', DURATION),
  LogConfig: block('logs', logs),
  ShutdownDelay: nullable('shutdown_delay', DURATION),
  KillSignal: plain('kill_signal', STRING),
  VolumeMounts: blocks('volume_mount', volumeMount),
  Identities: blocks('identity', identity),
});

export const connect = struct({
  Native: plain('native', BOOL),
  Gateway: block('gateway', gateway),
  SidecarService: block('sidecar_service', sidecarService),
  SidecarTask: block('sidecar_task', sidecarTask),
});
