import type { NodeVolume } from '../volume.ts';

/** Ours. GET /v1/volumes */
export interface WireVolume {
  readonly Name: string;
  readonly Kind: NodeVolume['kind'];
  readonly NodeID: string;
  readonly NodeName: string;
  /** The jobs that mount it there now, as NAMESPACE/ID. */
  readonly UsedBy: readonly string[];
}

/** The last line of the answer to an import or a delete. Those before it are empty heartbeats. */
export interface WireVolumeOutcome {
  /** Empty on success. */
  readonly Error: string;
  readonly Notes: readonly string[];
}
