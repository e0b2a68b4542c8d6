import type { AssignedPort } from '@roost/shared/allocation';
import type { DriverConfig } from '@roost/shared/driver-config';
import type { Group, Task } from '@roost/shared/job';
import type { DriverStatus } from '@roost/shared/node';
import type { LogsRequest } from '@roost/shared/protocol';
import type { VolumeMount } from '@roost/shared/task-files';

/**
 * Runs tasks on this host. What it runs outlives the agent, so every method is safe to repeat and finds its subject
 * by `TaskRef` alone. A method rejects with `DriverUnavailable` when the engine cannot be reached, which is never the
 * task's fault; any other error is, and its message is shown to the user.
 */
export interface Driver<Config extends DriverConfig = DriverConfig> {
  /** Begins to watch. Resolves after the first look at the engine, or within seconds if that does not answer. */
  open(listener: DriverListener): Promise<void>;
  /** Stops watching, and leaves every task as it is. */
  close(): Promise<void>;
  fingerprint(): DriverFingerprint;
  /** Every task of this node, in any state. Never includes what another node or program made. */
  list(signal: AbortSignal): Promise<readonly TaskRef[]>;
  /** Gets all that the task needs from the network. */
  fetch(config: Config, options: FetchOptions, signal: AbortSignal): Promise<Fetched>;
  /** Does all that can be done before the task starts. Keeps what an earlier call made from the same image. */
  create(launch: Launch<Config>, signal: AbortSignal): Promise<void>;
  /** Starts a task that is created or has exited, creating it again if it is gone. A running one is left alone. */
  start(launch: Launch<Config>, signal: AbortSignal): Promise<void>;
  inspect(task: TaskRef, signal: AbortSignal): Promise<Observation>;
  /** Sends the kill signal, and SIGKILL after the kill timeout. Resolves once the task has exited. */
  stop(task: TaskRef, signal: AbortSignal): Promise<void>;
  /** Deletes the task and its logs, killing it if it still runs. Never deletes a named volume. */
  remove(task: TaskRef, signal: AbortSignal): Promise<void>;
  /** Runs a command inside a running task, for a script check. Aborting gives up on it. Output is cut to a few KiB. */
  exec(launch: Launch<Config>, command: readonly string[], signal: AbortSignal): Promise<ExecResult>;
  /** Sends a signal, such as SIGHUP, to a running task. */
  signal(task: TaskRef, name: string, signal: AbortSignal): Promise<void>;
  /** Frees an allocation's shared network and its ports, once all of its tasks have exited. Cheap when it has none. */
  releaseNetwork(allocationId: string, signal: AbortSignal): Promise<void>;
  /** With `follow`, ends when the task exits. */
  logs(task: TaskRef, options: LogOptions, signal: AbortSignal): AsyncIterable<Uint8Array>;
}

export interface ExecResult {
  readonly exitCode: number;
  readonly output: string;
}

export interface TaskRef {
  readonly allocationId: string;
  readonly task: string;
}

export interface DriverListener {
  /** A hint to inspect this task again, or every task when none is named. */
  onTaskChange(task?: TaskRef): void;
  onFingerprintChange(): void;
}

export interface DriverFingerprint {
  readonly status: DriverStatus;
  /** Node attributes, such as `driver.docker.version`. */
  readonly attributes: Readonly<Record<string, string>>;
}

export interface FetchOptions {
  /** The `sha256:…` digest that the image must have. */
  readonly digest: string | undefined;
  /** Ask the registry even when the tag is on this host. */
  readonly resolvesTag: boolean;
  /** It gets back what the task has had before, so an image on this host will do, whatever its tag. */
  readonly isRestoring?: boolean;
  /** A few milestones for the task's events, not a progress bar. */
  onProgress(message: string): void;
}

export interface Fetched {
  /** The registry digest, if the image has one. */
  readonly digest?: string;
  /** Names exactly what was fetched, on this host. Passed back in `Launch`. */
  readonly imageId?: string;
}

/** A task with every runtime name replaced by its value. */
export interface Launch<Config extends DriverConfig = DriverConfig>
  extends TaskRef,
    Pick<Task, 'user' | 'resources' | 'killSignal' | 'killTimeoutMs' | 'logs'> {
  readonly config: Config;
  readonly fetched: Fetched;
  readonly env: Readonly<Record<string, string>>;
  /** For labels. */
  readonly owner: {
    readonly namespace: string;
    readonly jobId: string;
    readonly jobName: string;
    readonly group: string;
    readonly parentId?: string;
  };
  readonly ports: readonly AssignedPort[];
  /** The allocation's tasks share this network. The driver makes it as they need it, and it outlasts their restarts. */
  readonly sharedNetwork?: 'bridge' | 'none';
  /** Those of all the group's tasks, this one's too, since each may ask something of the shared network. */
  readonly groupConfigs?: readonly DriverConfig[];
  /** Host volumes, as the agent's config has them. */
  readonly hostMounts?: readonly (Omit<VolumeMount, 'volume'> & { readonly source: string })[];
  /** The group's, or else the agent's own resolver. The config's `dns…` keys win over it. */
  readonly dns?: Group['dns'];
  /** That of the shared network. */
  readonly hostname?: string;
  /** The address that ports are published on, unless they have their own. */
  readonly hostAddress: string;
  /** Paths on the host, which exist. A container sees the last three as /alloc, /local and /secrets. */
  readonly folders: { readonly task: string; readonly alloc: string; readonly local: string; readonly secrets: string };
}

export type Observation =
  | { readonly state: 'missing' | 'created' }
  | {
      readonly state: 'running';
      /** Differs for every start, so that a restart is seen even when its exit was missed. */
      readonly startedAtMs: number;
      /** Docker's HEALTHCHECK, for an image that has one. */
      readonly health?: { readonly status: 'pending' | 'passing' | 'failing'; readonly output: string };
      /** The container's own address, or that of its shared network. */
      readonly address?: string;
    }
  | {
      readonly state: 'exited';
      readonly startedAtMs: number;
      readonly finishedAtMs: number;
      readonly exitCode: number;
      readonly isOutOfMemory: boolean;
      /** A reboot or a restart of the engine ended it, which must not use up a restart attempt. */
      readonly wasInterrupted: boolean;
    };

export type LogOptions = Pick<LogsRequest, 'source' | 'follow' | 'origin' | 'offsetBytes'>;

export class DriverUnavailable extends Error {}

/** Something that is not Roost's is in the way of a create or a start. The task waits, and it counts as no failure. */
export class StartBlocked extends Error {}

/** A registry is down, or limits its rate. The task waits at least `delayMs`, and uses no restart attempt. */
export class RetryLater extends Error {
  readonly delayMs: number;

  constructor(message: string, delayMs: number, options?: ErrorOptions) {
    super(message, options);
    this.delayMs = delayMs;
  }
}
