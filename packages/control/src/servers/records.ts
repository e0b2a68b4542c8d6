import type { Stamped } from '../state/stamped.ts';

/** A server that has joined. Whether it votes is etcd's to say. */
export interface ServerRecord extends Stamped {
  readonly id: string;
  readonly name: string;
  /** Where its API is, for agents and for other servers. */
  readonly url: string;
  readonly datacenter: string;
  /** Its redundancy zone, or empty. */
  readonly zone: string;
  readonly version: string;
  /** For custom upgrades, or empty. */
  readonly upgradeVersion: string;
  /** A node with the same one is its host. */
  readonly machineId?: string;
}
