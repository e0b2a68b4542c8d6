import type { Allocation, Deployment, JobHead, JobVersion, Node, Records, Table } from './records.ts';
import type { Stamped } from './stamped.ts';

export type Draft<Record> = Omit<Record, keyof Stamped>;

/** What a decision asks for. No value deletes the record. */
export type Change = {
  [T in Table]: { readonly table: T; readonly key: string; readonly value: Draft<Records[T]> | undefined };
}[Table];

/** A change that has been applied. */
export type Applied = {
  [T in Table]: {
    readonly table: T;
    readonly key: string;
    readonly before: Records[T] | undefined;
    readonly value: Records[T] | undefined;
  };
}[Table];

export function versionKeyOf(jobKey: string, version: number): string {
  return `${jobKey}@${version}`;
}

export function putNode(value: Draft<Node>): Change {
  return { table: 'nodes', key: value.id, value };
}

export function putJob(value: Draft<JobHead>): Change {
  return { table: 'jobs', key: value.key, value };
}

export function putVersion(value: Draft<JobVersion>): Change {
  return { table: 'versions', key: versionKeyOf(value.jobKey, value.version), value };
}

export function putAllocation(value: Allocation): Change {
  return { table: 'allocations', key: value.id, value };
}

export function amendAllocation(allocation: Allocation, patch: Partial<Allocation>, nowMs: number): Change {
  return putAllocation({ ...allocation, ...patch, modifiedAtMs: nowMs });
}

export function amendDeployment(deployment: Deployment, patch: Partial<Deployment>, nowMs: number): Change {
  return { table: 'deployments', key: deployment.id, value: { ...deployment, ...patch, modifiedAtMs: nowMs } };
}

export function remove(table: Table, key: string): Change {
  // TypeScript gives up on matching a union of more than 25 tables.
  return { table, key, value: undefined } as Change;
}
