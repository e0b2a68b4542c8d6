import * as v from 'valibot';
import { type Data, milliseconds, stringMap, strings, wholeNumber } from './data.ts';

const namedDriverSchema = v.object({ name: v.string(), options: stringMap });

export const mountPropagations = ['private', 'rprivate', 'shared', 'rshared', 'slave', 'rslave'] as const;

/** A named volume, a folder (relative to the task's, or the host's), memory, or a lasting `folder` of the agent's. */
const mountSchema = v.object({
  type: v.picklist(['volume', 'bind', 'tmpfs', 'folder']),
  source: v.string(),
  target: v.string(),
  isReadOnly: v.boolean(),
  /** For a volume that has to be made. With NFS or CIFS, `options` hold `type`, `o` and `device`. */
  driver: v.optional(namedDriverSchema),
  labels: v.optional(stringMap),
  /** A new volume is not filled with what the image has at `target`. */
  noCopy: v.optional(v.boolean()),
  propagation: v.optional(v.string()),
  /** Mounts only this part of a volume or lasting folder, which is made if need be. */
  subPath: v.optional(v.string()),
  /** A missing host path is made, as a folder or an empty file. */
  creates: v.optional(v.picklist(['folder', 'file'])),
  /** The volume is somebody else's, and is never made. */
  mustExist: v.optional(v.boolean()),
  /** A volume, lasting folder or folder of the allocation's is made writable for this group. */
  ownerGid: v.optional(wholeNumber),
  /** For tmpfs. */
  sizeBytes: v.optional(wholeNumber),
  /** Of its top folder. */
  mode: v.optional(wholeNumber),
});
export type Mount = Data<typeof mountSchema>;

/** Made when it is first needed, unless it must exist. */
const networkSchema = v.object({
  name: v.string(),
  aliases: strings,
  mustExist: v.optional(v.boolean()),
  driver: v.optional(namedDriverSchema),
  isInternal: v.optional(v.boolean()),
  hasIpv6: v.optional(v.boolean()),
  subnets: v.optional(
    v.array(v.object({ cidr: v.string(), gateway: v.optional(v.string()), range: v.optional(v.string()) })),
  ),
  ipv4Address: v.optional(v.string()),
  ipv6Address: v.optional(v.string()),
});
export type ContainerNetwork = Data<typeof networkSchema>;

const dockerConfigSchema = v.object({
  driver: v.literal('docker'),
  image: v.string(),
  auth: v.optional(
    v.object({
      username: v.optional(v.string()),
      password: v.optional(v.string()),
      email: v.optional(v.string()),
      serverAddress: v.optional(v.string()),
    }),
  ),
  /** Pull without credentials when the host's cannot be read. */
  authSoftFail: v.optional(v.boolean()),
  forcePull: v.optional(v.boolean()),
  imagePullTimeoutMs: v.optional(milliseconds),
  command: v.optional(v.string()),
  args: v.optional(strings),
  entrypoint: v.optional(strings),
  workDir: v.optional(v.string()),
  hostname: v.optional(v.string()),
  /** Labels of the group's ports that this container publishes. */
  ports: v.optional(strings),
  networkMode: v.optional(v.string()),
  /** `source:target[:options]`. As in Nomad, a relative source lies in the task's folder unless there is a `volumeDriver`. */
  volumes: v.optional(strings),
  volumeDriver: v.optional(v.string()),
  mounts: v.optional(v.array(mountSchema)),
  /** In thousandths of a core, whatever the task's share. */
  cpuLimitMillicores: v.optional(wholeNumber),
  /** Lets the task use more memory than `resources` sets aside for it, without limit. */
  hasNoMemoryLimit: v.optional(v.boolean()),
  labels: v.optional(stringMap),
  privileged: v.optional(v.boolean()),
  /** Caps the CPU at the task's share, which otherwise is only a weight. */
  cpuHardLimit: v.optional(v.boolean()),
  cpuCfsPeriodUs: v.optional(wholeNumber),
  memoryHardLimitMiB: v.optional(wholeNumber),
  /** Turns off the image's HEALTHCHECK. */
  disableHealthcheck: v.optional(v.boolean()),
  /** A port's label, and its number inside the container. Each is published as if it were in `ports`. */
  portMap: v.optional(v.array(v.object({ label: v.string(), to: wholeNumber }))),
  devices: v.optional(v.array(v.object({ hostPath: v.string(), containerPath: v.string(), permissions: v.string() }))),
  capAdd: v.optional(strings),
  capDrop: v.optional(strings),
  sysctls: v.optional(stringMap),
  /** "soft:hard", or one number for both. */
  ulimits: v.optional(stringMap),
  dnsServers: v.optional(strings),
  dnsSearchDomains: v.optional(strings),
  dnsOptions: v.optional(strings),
  /** "name:address". */
  extraHosts: v.optional(strings),
  logging: v.optional(v.object({ driver: v.string(), options: stringMap })),
  runtime: v.optional(v.string()),
  securityOptions: v.optional(strings),
  storageOptions: v.optional(stringMap),
  groupAdd: v.optional(strings),
  hasInit: v.optional(v.boolean()),
  isInteractive: v.optional(v.boolean()),
  hasTty: v.optional(v.boolean()),
  hasReadOnlyRoot: v.optional(v.boolean()),
  pidMode: v.optional(v.string()),
  ipcMode: v.optional(v.string()),
  utsMode: v.optional(v.string()),
  usernsMode: v.optional(v.string()),
  cgroupnsMode: v.optional(v.string()),
  cpusetCpus: v.optional(v.string()),
  pidsLimit: v.optional(wholeNumber),
  shmSizeBytes: v.optional(wholeNumber),
  oomScoreAdjust: v.optional(v.number()),
  /** These four are for the user-defined network in `networkMode`. */
  networkAliases: v.optional(strings),
  ipv4Address: v.optional(v.string()),
  ipv6Address: v.optional(v.string()),
  macAddress: v.optional(v.string()),
  /** An image archive in the task's local folder, as from an artifact, to load in place of a pull. */
  load: v.optional(v.string()),
  /** In place of Roost's own name for it. Two with one name cannot run on a node at once. */
  containerName: v.optional(v.string()),
  domainName: v.optional(v.string()),
  /** User-defined networks on the node, in place of `networkMode`. */
  networks: v.optional(v.array(networkSchema)),
  /** In place of the image's HEALTHCHECK. What is absent is the image's. */
  healthcheck: v.optional(
    v.object({
      test: v.optional(strings),
      intervalMs: v.optional(milliseconds),
      timeoutMs: v.optional(milliseconds),
      startPeriodMs: v.optional(milliseconds),
      startIntervalMs: v.optional(milliseconds),
      retries: v.optional(wholeNumber),
    }),
  ),
  /** It gets what a plain `docker run` would: the engine's default capabilities, within `allow_caps`, and no /alloc, /local or /secrets. */
  isPlain: v.optional(v.boolean()),
});
export type DockerConfig = Data<typeof dockerConfigSchema>;

const rawExecConfigSchema = v.object({
  driver: v.literal('raw_exec'),
  command: v.string(),
  args: v.optional(strings),
  workDir: v.optional(v.string()),
});
export type RawExecConfig = Data<typeof rawExecConfigSchema>;

export const driverConfigSchema = v.variant('driver', [dockerConfigSchema, rawExecConfigSchema]);
export type DriverConfig = Data<typeof driverConfigSchema>;
export type DriverName = DriverConfig['driver'];
