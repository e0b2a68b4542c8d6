/** GET /v1/client/fs/stat/:alloc?path=P. GET /v1/client/fs/ls/:alloc?path=P gives a list. */
export interface WireFileInfo {
  readonly Name: string;
  readonly IsDir: boolean;
  readonly Size: number;
  /** Such as `-rw-r--r--`. */
  readonly FileMode: string;
  readonly ModTime: string;
}

/** A text message to the WebSocket at /v1/client/allocation/:id/exec. `{}` is a heartbeat. */
export interface WireExecInput {
  readonly stdin?: { readonly data?: string; readonly close?: boolean };
  readonly tty_size?: { readonly height: number; readonly width: number };
}

/** A message from it. Data is base64. */
export interface WireExecOutput {
  readonly stdout?: { readonly data: string };
  readonly stderr?: { readonly data: string };
  readonly exited?: boolean;
  readonly result?: { readonly exit_code: number };
  /** Ours. The whole of why the socket is about to close, since a close frame holds only 123 bytes. */
  readonly error?: string;
}

/** GET /v1/client/allocation/:id/stats. Only running tasks are listed. */
export interface WireAllocationUsage extends WireTaskUsage {
  readonly Tasks: Readonly<Record<string, WireTaskUsage>>;
}

export interface WireTaskUsage {
  readonly ResourceUsage: {
    /** In bytes. `Measured` names the fields that mean something. */
    readonly MemoryStats: {
      readonly RSS: number;
      readonly Cache: number;
      readonly Usage: number;
      readonly Measured: readonly string[];
    };
    /** In percent of one core, but `TotalTicks` is in MHz and `ThrottledTime` in nanoseconds. */
    readonly CpuStats: {
      readonly Percent: number;
      readonly UserMode: number;
      readonly SystemMode: number;
      readonly TotalTicks: number;
      readonly ThrottledPeriods: number;
      readonly ThrottledTime: number;
      readonly Measured: readonly string[];
    };
  };
  readonly Timestamp: number;
}

/** GET /v1/client/stats?node_id=ID. */
export interface WireHostUsage {
  readonly Memory: Readonly<Record<'Total' | 'Available' | 'Used' | 'Free', number>>;
  readonly CPU: readonly ({ readonly CPU: string } & Readonly<Record<'User' | 'System' | 'Idle' | 'Total', number>>)[];
  /** In MHz. */
  readonly CPUTicksConsumed: number;
  readonly DiskStats: readonly WireDiskUsage[];
  readonly AllocDirStats: WireDiskUsage;
  /** In seconds. */
  readonly Uptime: number;
  readonly Timestamp: number;
}

export interface WireDiskUsage {
  readonly Device: string;
  readonly Mountpoint: string;
  readonly Size: number;
  readonly Used: number;
  readonly Available: number;
  readonly UsedPercent: number;
  readonly InodesUsedPercent: number;
}
