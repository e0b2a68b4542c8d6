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

const bookkeeping: Rule = { kind: 'bookkeeping' };
const noRegistry = 'Roost lists a service itself, with only its name, node address and port';
const noConsul = 'Roost does not talk to Consul';
const noVault = 'Roost does not talk to Vault';
const obsolete = kept('Nomad no longer uses it either');
const scaling = kept('there is no autoscaler');
const consul = kept(noConsul, { Cluster: 'default' });
const checkRestart = kept('a failing check does not restart its task yet');
const useEnv = 'Pass the value in env, from a variable.';
const useDockerVolumes = "Use volumes in the docker driver's config.";
const movedToDisconnect = (setting: string): Rule =>
  kept(`Nomad 1.11 ignores it too, so write ${setting} in a disconnect block`);
const identityTokens = 'a workload identity token for the task';

export const jobRules: Rules = {
  Multiregion: refused('running in several regions', 'Run the job in each cluster.'),
  Region: kept('a cluster is one region', 'global'),
  AllAtOnce: kept('each allocation is placed by itself'),
  UI: kept('descriptions and links are not shown yet', {}),
  ConsulNamespace: kept(noConsul),
  VaultNamespace: kept(noVault),
  ConsulToken: { kind: 'discarded', why: noConsul },
  VaultToken: { kind: 'discarded', why: noVault },
  Stop: { kind: 'discarded', why: 'submitting a job starts it, and "roost job stop" stops it' },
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
  Volumes: refused('a host or CSI volume', useDockerVolumes, {}),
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

export const restartRules: Rules = { RenderTemplates: kept('there are no templates yet') };

export const networkRules: Rules = {
  DNS: refused("the group's own resolver", "Remove it to use the host's resolver.", {}),
  Hostname: refused("the name of the group's network namespace", "Use hostname in the docker driver's config."),
  CNI: refused('arguments for CNI plugins', "Use network_mode in the docker driver's config.", { Args: {} }),
  MBits: obsolete,
  Device: obsolete,
  CIDR: obsolete,
  IP: obsolete,
};

export const portRules: Rules = {
  HostNetwork: refused('binding a port to one network', "Remove it to use the node's own address.", 'default'),
  IgnoreCollision: refused('sharing a static port', 'Remove it, and give each group its own port.'),
};

export function serviceRules(taskName: string | undefined): Rules {
  return {
    Connect: refused("Consul's service mesh", 'Remove it, and reach the service by its port.'),
    Provider: kept(noRegistry, 'consul'),
    Tags: kept(noRegistry),
    CanaryTags: kept(noRegistry),
    Meta: kept(noRegistry, {}),
    CanaryMeta: kept(noRegistry, {}),
    Address: kept(`${noRegistry}, and checks go to the task's own address`),
    TaggedAddresses: kept(noConsul, {}),
    EnableTagOverride: kept(noConsul),
    Weights: kept(noConsul),
    Identity: kept(noConsul),
    Kind: kept(noConsul),
    Cluster: kept(noConsul, 'default'),
    TaskName: kept(noRegistry, taskName),
    CheckRestart: checkRestart,
    Namespace: bookkeeping,
  };
}

const httpOnly = 'only an http check uses it';
const scriptOnly = kept('only a script check uses it');
const grpcOnly = kept('only a grpc check uses it');
const latestResult = kept("a check's latest result is its status");

export function checkRules(taskName: string | undefined): Rules {
  return {
    Expose: refused("a path through Consul's service mesh", 'Remove it: checks reach the port directly.'),
    CheckRestart: checkRestart,
    InitialStatus: kept('a check counts as passing only once it has passed'),
    SuccessBeforePassing: latestResult,
    FailuresBeforeCritical: latestResult,
    FailuresBeforeWarning: latestResult,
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
  Templates: refused('a file rendered for the task', 'Put the file in the image or a volume, or the values in env.'),
  Artifacts: refused('a download before the task starts', 'Put the files in the image or a volume.'),
  VolumeMounts: refused('mounting a host or CSI volume', useDockerVolumes),
  Vault: refused('secrets from Vault', useEnv),
  Secrets: refused('secrets from a provider', useEnv),
  Identity: refused(identityTokens, useEnv, { Name: 'default', Audience: ['nomadproject.io'] }),
  Identities: refused(identityTokens, useEnv),
  CSIPluginConfig: refused('a storage plugin', useDockerVolumes),
  Schedule: refused('pausing the task by the clock', 'Run and stop the job from cron or a systemd timer.'),
  Kind: refused("a part of Consul's service mesh", 'Remove the task, and reach the service by its port.'),
  ScalingPolicies: scaling,
  Consul: consul,
  Actions: kept('actions cannot be run yet'),
};

export const resourcesRules: Rules = {
  Cores: refused('reserving whole cores', 'Ask for cpu in MHz.'),
  NUMA: refused('placing by memory node', 'Remove it.', { Affinity: 'none' }),
  Devices: refused('a GPU or other device', 'Run the task with raw_exec, and constrain it to nodes with the device.'),
  Networks: refused("a task's own ports", 'Move the network block to the group, and list its labels in ports.'),
  MemoryMaxMB: kept('memory is the hard limit, as in Nomad without oversubscription'),
  SecretsMB: kept('the secrets folder has no size of its own'),
  DiskMB: obsolete,
  IOPS: obsolete,
};

const useImageOrRawExec = 'Remove it if the task can do without, or run the program with raw_exec.';
const dockerOption = (what: string, byDefault?: Json): Rule => refused(what, useImageOrRawExec, byDefault);
const resolver = refused("the container's own resolver", "Remove it to use Docker's resolver settings.");
const fixedAddress = refused('a fixed address or alias', 'Remove it, and reach the task by a static port.');
const oomScore = kept("the kernel's own choice of what to kill applies");

export const dockerRules: Rules = {
  port_map: refused('the old way to map ports', 'Set "to" on the group\'s port, and list its label in ports.'),
  load: refused('loading the image from a file', 'Push the image to a registry.'),
  logging: refused('another log driver', 'Remove it, and read the logs with "roost alloc logs".'),
  dns_servers: resolver,
  dns_options: resolver,
  dns_search_domains: resolver,
  extra_hosts: resolver,
  ipv4_address: fixedAddress,
  ipv6_address: fixedAddress,
  mac_address: fixedAddress,
  network_aliases: fixedAddress,
  cap_add: dockerOption('more Linux capabilities'),
  cap_drop: dockerOption('fewer Linux capabilities'),
  devices: dockerOption("the host's devices"),
  cpuset_cpus: dockerOption('pinning to cores'),
  group_add: dockerOption('further groups for the user'),
  init: dockerOption("Docker's init process"),
  interactive: dockerOption('an open standard input'),
  tty: dockerOption('a terminal'),
  cgroupns: dockerOption('another cgroup namespace'),
  ipc_mode: dockerOption('another IPC namespace'),
  pid_mode: dockerOption('another process namespace'),
  uts_mode: dockerOption('another host name namespace'),
  userns_mode: dockerOption('another user namespace'),
  isolation: dockerOption('isolation on Windows'),
  runtime: dockerOption('another container runtime'),
  pids_limit: dockerOption('a limit on processes'),
  readonly_rootfs: dockerOption('a read-only root file system'),
  security_opt: dockerOption('security profiles'),
  shm_size: dockerOption('the size of /dev/shm'),
  storage_opt: dockerOption('storage driver options', {}),
  sysctl: dockerOption('kernel parameters', {}),
  ulimit: dockerOption('resource limits', {}),
  advertise_ipv6_address: kept(noRegistry),
  container_exists_attempts: kept('an existing container is adopted'),
  oom_score_adj: oomScore,
};

const mountOption = (what: string, byDefault?: Json): Rule =>
  refused(what, "Remove it to use Docker's default.", byDefault);

export const mountOptionRules: Readonly<Record<string, Rules>> = {
  volume_options: {
    no_copy: mountOption("leaving a new volume without the image's files"),
    labels: mountOption('labels on a volume', {}),
    driver_config: refused('a driver for one volume', 'Create the volume on the node first, or use volume_driver.', {}),
  },
  bind_options: { propagation: mountOption('passing on mounts inside the folder', 'rprivate') },
  tmpfs_options: { size: mountOption('the size of a tmpfs'), mode: mountOption('the permissions of a tmpfs') },
};

const cgroup = refused('a cgroup of your own', 'Remove it, or start the command through systemd-run.', {});

export const rawExecRules: Rules = {
  cgroup_v1_override: cgroup,
  cgroup_v2_override: cgroup,
  denied_envvars: refused('hiding variables from the task', 'Start the command through "env -u NAME".'),
  oom_score_adj: oomScore,
};
