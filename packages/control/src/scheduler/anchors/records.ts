import type { Change, Draft } from '../../state/changes.ts';
import { scopedKeyOf } from '../../state/resource-records.ts';
import type { Stamped } from '../../state/stamped.ts';

/** The node on which the groups that name an anchor run. */
export interface AnchorRecord extends Stamped {
  readonly namespace: string;
  readonly name: string;
  readonly nodeId: string;
  /** Every volume that a job has said goes with it. With any, it outlives its jobs and never moves by itself. */
  readonly volumes: readonly string[];
  /** Why that node: it was asked for, had the volumes, ran the groups already, had a related anchor, or had room. */
  readonly basis: 'asked' | 'volumes' | 'running' | 'related' | 'room';
}

export function putAnchor(value: Draft<AnchorRecord>): Change {
  return { table: 'anchors', key: scopedKeyOf(value.namespace, value.name), value };
}
