import type { Claim } from '@roost/shared/claim';
import type { Frontend } from '@roost/shared/frontend';
import type { JobType } from '@roost/shared/job';
import type { ResourceKind } from '@roost/shared/wire/apply';
import type { Stamped } from './stamped.ts';

/** "default" exists with or without a record. */
export interface NamespaceRecord extends Stamped {
  readonly name: string;
  readonly description: string;
  readonly meta: Readonly<Record<string, string>>;
}

export interface VariableRecord extends Stamped {
  readonly namespace: string;
  readonly path: string;
  readonly sealed: Sealed;
  readonly itemCount: number;
  readonly createdAtMs: number;
  readonly modifiedAtMs: number;
}

export interface Sealed {
  readonly keyId: string;
  /** The nonce, the authentication tag and the ciphertext. */
  readonly base64: string;
}

export interface FrontendRecord extends Frontend, Stamped {
  readonly address: string;
  readonly createdAtMs: number;
}

/** Its volume is made when a pod first needs it, and outlives this. */
export interface ClaimRecord extends Claim, Stamped {}

/** What a folder of manifests has applied, so that a prune knows what is its to remove. */
export interface ApplySetRecord extends Stamped {
  readonly name: string;
  readonly members: readonly ApplySetMember[];
}

export interface ResourceName {
  readonly kind: ResourceKind;
  readonly namespace: string;
  readonly name: string;
  /** Only a job of this type is meant. */
  readonly jobType?: JobType;
}

export interface ApplySetMember extends ResourceName {
  /** Tells it from one of the same name that was made after it was deleted. */
  readonly createIndex: number;
}

/** The key of a record that is named within a namespace. A namespace has no slash in it. */
export function scopedKeyOf(namespace: string, name: string): string {
  return `${namespace}/${name}`;
}
