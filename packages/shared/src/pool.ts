import type { HostCommand, HostFile, HostUnit, RebootPolicy } from './host-update.ts';
import type { Quantity } from './job.ts';
import type { Requirement } from './selector.ts';

/** A node pool as its owner wrote it. */
export interface Pool {
  readonly name: string;
  readonly description: string;
  /** Absent in a file whose format has none, to leave it as it is. */
  readonly meta?: Readonly<Record<string, string>>;
  /** Absent for a pool that only agents' own configs name. */
  readonly nodeSelector?: Selector;
  /** Absent to take the host configs whose role is the pool's name, which for "default" is "worker". */
  readonly configSelector?: Selector;
  /** Jobs that ask for this pool also run on the nodes that `nodeSelector` selects. */
  readonly parent: string;
  readonly maxUnavailable: Quantity;
  /** Absent to leave a pool that exists as it is. */
  readonly isPaused?: boolean;
  /** With none, updates may start at any time. */
  readonly windows: readonly MaintenanceWindow[];
  /** Pools that must have been updated for `soakMs` before this one starts. */
  readonly after: readonly string[];
  readonly soakMs: number;
  /** Work that cannot move is stopped for the update, and returns in place. */
  readonly allowsDowntime: boolean;
  /** How long a node may take to drain, to be heard from again, or to get its system jobs healthy. */
  readonly stepTimeoutMs: number;
}

/** Every part must match. One with no parts matches everything. */
export interface Selector {
  readonly labels: Readonly<Record<string, string>>;
  readonly expressions: readonly Requirement[];
}

export interface MaintenanceWindow {
  /** When it opens. */
  readonly cron: string;
  readonly durationMs: number;
  readonly timeZone: string;
}

/** One part of what a pool's hosts should have. */
export interface HostConfig {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly files: readonly HostFile[];
  readonly units: readonly HostUnit[];
  readonly update?: Omit<HostCommand, 'source'>;
  readonly verify?: Omit<HostCommand, 'source'>;
  readonly reboot: RebootPolicy;
}

export const roleLabel = 'machineconfiguration.openshift.io/role';

/** What a pool has unless its file says otherwise. */
export function defaultPool(name: string): Pool {
  return {
    name,
    description: '',
    parent: 'default',
    maxUnavailable: { amount: 1, unit: 'count' },
    windows: [],
    after: [],
    soakMs: 0,
    allowsDowntime: false,
    stepTimeoutMs: 30 * 60_000,
  };
}

/** Kubernetes-style files call the default pool "worker". */
export function poolNameOf(written: string): string {
  return written === 'worker' ? 'default' : written;
}
