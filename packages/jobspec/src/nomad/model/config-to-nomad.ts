import type { Json, JsonObject } from '@roost/shared/data';
import type { ContainerNetwork, DockerConfig, DriverConfig, Mount } from '@roost/shared/driver-config';
import { withoutUndefined } from '../../optional.ts';
import { plainKeys } from './docker-config.ts';
import { octal } from './files-to-nomad.ts';

export function configToNomad(config: DriverConfig): JsonObject {
  return withoutUndefined(
    config.driver === 'docker'
      ? dockerToNomad(config)
      : { command: config.command, args: config.args, work_dir: config.workDir },
  );
}

function dockerToNomad(config: DockerConfig): JsonObject {
  const { auth, healthcheck, logging, portMap } = config;
  const fields: JsonObject = config;
  const values = Object.entries(plainKeys.values).map(([name, key]) => [key, fields[name]]);
  const maps = Object.entries(plainKeys.maps).map(([name, key]) => [key, fields[name] && [fields[name]]]);
  return {
    image: config.image,
    ...Object.fromEntries([...values, ...maps]),
    auth:
      auth &&
      asBlock({
        username: auth.username,
        password: auth.password,
        email: auth.email,
        server_address: auth.serverAddress,
      }),
    image_pull_timeout: durationOf(config.imagePullTimeoutMs),
    entrypoint: config.entrypoint,
    mount: config.mounts?.map(mountToNomad),
    port_map: portMap && asBlock(Object.fromEntries(portMap.map(({ label, to }) => [label, to]))),
    devices: config.devices?.map(({ hostPath, containerPath, permissions }) => ({
      host_path: hostPath,
      container_path: containerPath,
      cgroup_permissions: permissions,
    })),
    logging: logging && asBlock({ type: logging.driver, config: asBlock(logging.options) }),
    cpu_limit_millicores: config.cpuLimitMillicores,
    cpu_cfs_period: config.cpuCfsPeriodUs,
    memory_hard_limit: config.memoryHardLimitMiB,
    pids_limit: config.pidsLimit,
    shm_size: config.shmSizeBytes,
    oom_score_adj: config.oomScoreAdjust,
    network: config.networks?.map(networkToNomad),
    healthchecks: asBlock({
      disable: config.disableHealthcheck,
      test: healthcheck?.test,
      interval: durationOf(healthcheck?.intervalMs),
      timeout: durationOf(healthcheck?.timeoutMs),
      start_period: durationOf(healthcheck?.startPeriodMs),
      start_interval: durationOf(healthcheck?.startIntervalMs),
      retries: healthcheck?.retries,
    }),
  };
}

function durationOf(ms: number | undefined): string | undefined {
  return ms ? `${ms / 1000}s` : undefined;
}

function networkToNomad(network: ContainerNetwork): JsonObject {
  return withoutUndefined({
    name: network.name,
    aliases: network.aliases.length > 0 ? network.aliases : undefined,
    ipv4_address: network.ipv4Address,
    ipv6_address: network.ipv6Address,
    must_exist: network.mustExist,
    internal: network.isInternal,
    ipv6: network.hasIpv6,
    driver_config: driverToNomad(network.driver),
    subnet: network.subnets?.map((subnet) => withoutUndefined(subnet)),
  });
}

function driverToNomad(driver: Mount['driver']): Json | undefined {
  return driver && asBlock({ name: driver.name, options: asBlock(driver.options) });
}

function mountToNomad({ type, source, target, isReadOnly, driver, labels, ...options }: Mount): JsonObject {
  return withoutUndefined({
    type,
    source,
    target,
    readonly: isReadOnly,
    sub_path: options.subPath,
    create: options.creates,
    must_exist: options.mustExist,
    owner_gid: options.ownerGid,
    perms: type === 'tmpfs' || options.mode === undefined ? undefined : octal(options.mode),
    volume_options: asBlock({
      no_copy: options.noCopy,
      labels: labels && asBlock(labels),
      driver_config: driverToNomad(driver),
    }),
    bind_options: asBlock({ propagation: options.propagation }),
    tmpfs_options: asBlock({ size: options.sizeBytes, mode: type === 'tmpfs' ? options.mode : undefined }),
  });
}

/** A block in a driver's config is a list of one map. An empty one is left out. */
function asBlock(fields: JsonObject): Json | undefined {
  const set = withoutUndefined(fields);
  return Object.keys(set).length > 0 ? [set] : undefined;
}
