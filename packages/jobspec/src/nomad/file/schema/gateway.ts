import {
  BOOL,
  block,
  blocks,
  DURATION,
  INT,
  LABEL,
  mapOf,
  nullable,
  OPAQUE,
  plain,
  STRING,
  STRING_MAP,
  STRINGS,
  struct,
  UINT32,
} from './field.ts';

const bindAddress = struct({
  Name: LABEL,
  Address: plain('address', STRING),
  Port: plain('port', INT),
});

const proxy = struct({
  ConnectTimeout: nullable('connect_timeout', DURATION),
  EnvoyGatewayBindTaggedAddresses: plain('envoy_gateway_bind_tagged_addresses', BOOL),
  EnvoyGatewayBindAddresses: block('envoy_gateway_bind_addresses', mapOf(bindAddress)),
  EnvoyGatewayNoDefaultBind: plain('envoy_gateway_no_default_bind', BOOL),
  EnvoyDNSDiscoveryType: plain('envoy_dns_discovery_type', STRING),
  Config: block('config', OPAQUE),
});

const sds = struct({
  ClusterName: plain('cluster_name', STRING),
  CertResource: plain('cert_resource', STRING),
});

const tls = struct({
  Enabled: plain('enabled', BOOL),
  TLSMinVersion: plain('tls_min_version', STRING),
  TLSMaxVersion: plain('tls_max_version', STRING),
  CipherSuites: nullable('cipher_suites', STRINGS),
  SDS: block('sds', sds),
});

const headerChanges = struct({
  Add: block('add', STRING_MAP),
  Set: block('set', STRING_MAP),
  Remove: nullable('remove', STRINGS),
});

const ingressService = struct({
  Name: plain('name', STRING),
  Hosts: nullable('hosts', STRINGS),
  TLS: block('tls', tls),
  RequestHeaders: block('request_headers', headerChanges),
  ResponseHeaders: block('response_headers', headerChanges),
  MaxConnections: nullable('max_connections', UINT32),
  MaxPendingRequests: nullable('max_pending_requests', UINT32),
  MaxConcurrentRequests: nullable('max_concurrent_requests', UINT32),
});

const listener = struct({
  Port: plain('port', INT),
  Protocol: plain('protocol', STRING),
  Services: blocks('service', ingressService),
});

const ingress = struct({
  TLS: block('tls', tls),
  Listeners: blocks('listener', listener),
});

const linkedService = struct({
  Name: plain('name', STRING),
  CAFile: plain('ca_file', STRING),
  CertFile: plain('cert_file', STRING),
  KeyFile: plain('key_file', STRING),
  SNI: plain('sni', STRING),
});

const terminating = struct({
  Services: blocks('service', linkedService),
});

const mesh = struct({});

export const gateway = struct({
  Proxy: block('proxy', proxy),
  Ingress: block('ingress', ingress),
  Terminating: block('terminating', terminating),
  Mesh: block('mesh', mesh),
});
