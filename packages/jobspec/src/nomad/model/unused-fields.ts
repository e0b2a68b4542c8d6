import type { Json } from '@roost/shared/data';
import { defaultStaggerNs } from './defaults.ts';

/**
 * What becomes of each field of a Nomad job that the model does not carry. To support one, read it where its block
 * is read, write it in to-nomad.ts or its kin, and delete its line here and in docs/job-reference.md.
 */
export type Rules = Readonly<Record<string, Rule>>;

export type Rule =
  /** Without it something different or unsafe would run. */
  | { readonly kind: 'refused'; readonly what: string; readonly instead: string; readonly byDefault?: Json }
  /** The workload runs the same without it. A discarded value is one that must not be stored. */
  | { readonly kind: 'kept' | 'discarded'; readonly why: string; readonly byDefault?: Json }
  /** A server writes it, so it is no part of what the user asks for. */
  | { readonly kind: 'bookkeeping' };

export function refused(what: string, instead: string, byDefault?: Json): Rule {
  return { kind: 'refused', what, instead, byDefault };
}

export function kept(why: string, byDefault?: Json): Rule {
  return { kind: 'kept', why, byDefault };
}

export function discarded(why: string, byDefault?: Json): Rule {
  return { kind: 'discarded', why, byDefault };
}

const bookkeeping: Rule = { kind: 'bookkeeping' };
const noConsul = 'Roost does not talk to Consul';
const noVault = 'Roost does not talk to Vault';
const obsolete = kept('Nomad no longer uses it either');
const scaling = kept('there is no autoscaler');
const consul = kept(noConsul, { Cluster: 'default' });
export const useVariables = 'Store secrets with "roost var put", and read them in a template with nomadVar.';
export const useHostVolume = 'Use a volume of type "host", or for NFS and CIFS a docker mount with volume_options.';
const useCatalog = 'Remove it, and find the service as NAME.service.consul, or with nomadService in a template.';
const movedToDisconnect = (setting: string): Rule =>
  kept(`Nomad 1.11 ignores it too, so write ${setting} in a disconnect block`);

export const jobRules: Rules = {
  Multiregion: refused('running in several regions', 'Run the job in each cluster.'),
  Region: kept('a cluster is one region', 'global'),
  AllAtOnce: kept('each allocation is placed by itself'),
  UI: kept('descriptions and links are not shown yet', {}),
  ConsulNamespace: kept(noConsul),
  VaultNamespace: kept(noVault),
  ConsulToken: discarded(noConsul),
  VaultToken: discarded(noVault),
  Stop: discarded('submitting a job starts it, and "roost job stop" stops it'),
  NomadTokenID: bookkeeping,
  Status: bookkeeping,
  StatusDescription: bookkeeping,
  Stable: bookkeeping,
  Version: bookkeeping,
  VersionTag: bookkeeping,
  SubmitTime: bookkeeping,
  CreateIndex: bookkeeping,
  ModifyIndex: bookkeeping,
  JobModifyIndex: bookkeeping,
};

export const groupRules: Rules = {
  Scaling: scaling,
  Consul: consul,
  StopAfterClientDisconnect: movedToDisconnect('stop_on_client_after'),
  MaxClientDisconnect: movedToDisconnect('lost_after'),
  PreventRescheduleOnLost: movedToDisconnect('replace = false'),
};

export const ephemeralDiskRules: Rules = {
  SizeMB: kept('disk space is not reserved', 300),
};

export const updateRules: Rules = {
  Stagger: kept('health and min_healthy_time set the pace of a rollout', defaultStaggerNs),
};

export const restartRules: Rules = {
  RenderTemplates: kept('templates follow their inputs, whether or not the task restarts'),
};

export const networkRules: Rules = {
  CNI: kept('Roost runs no CNI plugins', { Args: {} }),
  MBits: obsolete,
  Device: obsolete,
  CIDR: obsolete,
  IP: obsolete,
};

const onlyInGroup = discarded("it belongs in the group's network block", {});

export const taskNetworkRules: Rules = {
  ...networkRules,
  Mode: discarded("it belongs in the group's network block", 'host'),
  DNS: onlyInGroup,
  Hostname: onlyInGroup,
};

export const portRules: Rules = {
  IgnoreCollision: discarded('a static port goes to one allocation on each address'),
};

const onlyForCsi = 'a host volume is a folder that any number of tasks can mount';

export const volumeRules: Rules = {
  AccessMode: kept(onlyForCsi),
  AttachmentMode: kept(onlyForCsi, 'file-system'),
  MountOptions: kept(onlyForCsi, {}),
};

export const templateRules: Rules = { VaultGrace: obsolete };

const neverRenewed = "a task's token lasts as long as its allocation";

export const identityRules: Rules = {
  Name: bookkeeping,
  Audience: kept("the token is only for Roost's own API", ['nomadproject.io']),
  Filepath: kept('file is not true'),
  ChangeMode: kept(neverRenewed, 'noop'),
  ChangeSignal: kept(neverRenewed),
  TTL: kept(neverRenewed),
  ServiceName: kept(noConsul),
};

export function serviceRules(taskName: string | undefined): Rules {
  return {
    Connect: refused('Consul Connect', useCatalog),
    TaggedAddresses: kept(noConsul, {}),
    EnableTagOverride: kept(noConsul),
    Weights: kept(noConsul),
    Identity: kept(noConsul),
    Kind: kept(noConsul),
    Cluster: kept(noConsul, 'default'),
    TaskName: kept('only a script check runs in a task', taskName),
    Namespace: bookkeeping,
  };
}

const httpOnly = 'only an http check uses it';
const scriptOnly = kept('only a script check uses it');
const grpcOnly = kept('only a grpc check uses it');

export function checkRules(taskName: string | undefined): Rules {
  return {
    Expose: kept('checks reach the port directly'),
    InitialStatus: kept('a check counts as passing only once it has passed', 'critical'),
    FailuresBeforeWarning: kept('a check either passes or fails'),
    Notes: kept(noConsul),
    Advertise: obsolete,
    TaskName: kept('only a script check runs in a task', taskName),
    Command: scriptOnly,
    Args: scriptOnly,
    GRPCService: grpcOnly,
    GRPCUseTLS: grpcOnly,
    Protocol: kept(httpOnly),
    Method: kept(httpOnly),
    Path: kept(httpOnly),
    Header: kept(httpOnly, {}),
    HeaderOrder: kept(httpOnly),
    Body: kept(httpOnly),
    AcceptRedirects: kept(httpOnly),
    TLSSkipVerify: kept(httpOnly),
    TLSServerName: kept(httpOnly),
  };
}

export const taskRules: Rules = {
  Secrets: refused('secrets from a provider, such as Vault', useVariables),
  CSIPluginConfig: refused('a CSI plugin', `Leave this job out. ${useHostVolume}`),
  Schedule: refused('pausing the task by the clock', 'Run and stop the job from cron or a systemd timer.'),
  Kind: refused('a part of Consul Connect', useCatalog),
  ScalingPolicies: scaling,
  Consul: consul,
  Actions: kept('actions cannot be run yet'),
};

export const resourcesRules: Rules = {
  NUMA: kept('tasks are not placed by memory node', { Affinity: 'none' }),
  Devices: refused(
    'a device plugin',
    'Use devices or runtime = "nvidia" in the docker config, with a constraint on node meta.',
  ),
  SecretsMB: kept('the secrets folder has no size of its own'),
  DiskMB: obsolete,
  IOPS: obsolete,
};

export const dockerRules: Rules = {
  isolation: kept('it is for Windows'),
  advertise_ipv6_address: kept("a service has the container's IPv4 address, or the node's"),
  container_exists_attempts: kept('an existing container is adopted'),
};

// What podman or exec alone knows is not stored, since the job is stored as one for docker or raw_exec.

const dockersOwn = discarded("Docker's default applies");
const fixedAddress = refused("podman's fixed addresses", 'Use ipv4_address or mac_address, with network_mode.');

export const podmanRules: Rules = {
  user: refused("podman's own user setting", 'Set user on the task.'),
  static_ips: fixedAddress,
  static_macs: fixedAddress,
  userns: discarded("users in the container have the host's ids, unless Docker remaps them"),
  memory_reservation: discarded('memory and memory_max set the limits'),
  memory_swap: dockersOwn,
  memory_swappiness: dockersOwn,
  init_path: dockersOwn,
  socket: dockersOwn,
  arch: dockersOwn,
  os: dockersOwn,
  variant: dockersOwn,
};

export const podmanAuthRules: Rules = { tls_verify: discarded("Docker's insecure-registries setting decides") };

const noIsolation = discarded('raw_exec does not isolate a task');

export const execRules: Rules = {
  pid_mode: noIsolation,
  ipc_mode: noIsolation,
  cap_add: noIsolation,
  cap_drop: noIsolation,
};

const cgroup = refused('a cgroup of your own', 'Remove it, or start the command through systemd-run.', {});

export const rawExecRules: Rules = {
  cgroup_v1_override: cgroup,
  cgroup_v2_override: cgroup,
  denied_envvars: refused('hiding variables from the task', 'Start the command through "env -u NAME".'),
  oom_score_adj: kept("the kernel's own choice of what to kill applies"),
};
