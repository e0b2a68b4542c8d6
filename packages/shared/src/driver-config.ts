import * as v from 'valibot';
import { type Data, milliseconds, stringMap, strings, wholeNumber } from './data.ts';

/** A named volume, a folder (relative to the task's, or the host's) or memory. */
const mountSchema = v.object({
  type: v.picklist(['volume', 'bind', 'tmpfs']),
  source: v.string(),
  target: v.string(),
  isReadOnly: v.boolean(),
});
export type Mount = Data<typeof mountSchema>;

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
