import type { Clock } from '@roost/shared/clock';
import type { DriverName } from '@roost/shared/driver-config';
import type { Logger } from '@roost/shared/log';
import type { NodeFacts } from '@roost/shared/node';
import type { Driver } from '../drivers/driver.ts';
import type { Probe } from '../health/probe.ts';
import type { Lookups } from '../lookups/lookups.ts';
import type { Folders } from './folders.ts';

/** Every effect that the runners have on the world, so that a test or a simulator can supply its own. */
export interface Effects {
  readonly clock: Clock;
  readonly log: Logger;
  readonly drivers: Readonly<Record<DriverName, Driver>>;
  readonly folders: Folders;
  readonly probe: Probe;
  readonly lookups: Lookups;
  /** The host's PATH, which a raw_exec task may extend. */
  readonly searchPath: string | undefined;
  /** From 0 up to 1. */
  random(): number;
  node(): NodeFacts & { readonly id: string };
  /** The name servers for containers, if this agent's DNS answers. Never rejects. */
  resolver(): Promise<readonly string[] | undefined>;
  /** Where a task's api.sock leads. Absent while no server is connected. */
  server(): ServerAccess | undefined;
}

/** What the node's runner gives to those of its allocations and tasks. */
export interface RunnerContext extends Effects {
  /** Wall time as it was when the agent started, plus monotonic time since: it can be stored, and does not jump. */
  steadyMs(): number;
  isConnected(): boolean;
  /** Resolves once every record, as it is now, is on disk. */
  save(): Promise<void>;
}

export interface ServerAccess {
  readonly url: URL;
  readonly caPem: string | undefined;
}
