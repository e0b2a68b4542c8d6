import { BOOL, block, DURATION, LABEL, nullable, OPAQUE, plain, STRING, STRING_MAP, STRINGS, struct } from './field.ts';

export const identity = struct({
  Name: plain('name', STRING),
  Audience: nullable('aud', STRINGS),
  ChangeMode: plain('change_mode', STRING),
  ChangeSignal: plain('change_signal', STRING),
  Env: plain('env', BOOL),
  File: plain('file', BOOL),
  Filepath: plain('filepath', STRING),
  ServiceName: plain('service_name', STRING),
  TTL: plain('ttl', DURATION),
});

export const vault = struct({
  Policies: nullable('policies', STRINGS),
  Role: plain('role', STRING),
  Namespace: nullable('namespace', STRING),
  Cluster: plain('cluster', STRING),
  Env: nullable('env', BOOL, true),
  DisableFile: nullable('disable_file', BOOL, false),
  ChangeMode: nullable('change_mode', STRING, 'restart'),
  ChangeSignal: nullable('change_signal', STRING),
  AllowTokenExpiration: nullable('allow_token_expiration', BOOL),
});

export const consul = struct({
  Namespace: plain('namespace', STRING),
  Cluster: plain('cluster', STRING),
  Partition: plain('partition', STRING),
});

export const secret = struct({
  Name: LABEL,
  Provider: plain('provider', STRING),
  Path: plain('path', STRING),
  Config: block('config', OPAQUE),
  Env: block('env', STRING_MAP),
});
