import type { Role } from '@roost/shared/wire/token';
import type { Stamped } from '../state/stamped.ts';

/** A role, and where it holds. `["*"]` is every namespace, later ones too. */
export interface Rights {
  readonly role: Role;
  readonly namespaces: readonly string[];
}

/** Under the hash of its secret. Revoking it deletes it. */
export interface TokenRecord extends Rights, Stamped {
  readonly id: string;
  readonly name: string;
  readonly createdAtMs: number;
  readonly expiresAtMs?: number;
  /** Stored once it happens, so that a clock that goes back cannot revive the token. */
  readonly hasExpired?: boolean;
}

/** The browser sessions of one token that were ended early, under that token's hash. */
export interface SignOutRecord extends Stamped {
  readonly sessions: readonly { readonly id: string; readonly endsAtMs: number }[];
  /** Every session that would have ended by then is ended too. */
  readonly allUpToMs: number;
}

/** What a job's tasks may do beyond the usual, under the job's key. The job need not exist yet. */
export interface GrantRecord extends Stamped {
  readonly jobKey: string;
  readonly variables: readonly VariableGrant[];
  readonly rights?: Rights;
}

export interface VariableGrant {
  readonly namespace: string;
  /** A path, in which "*" stands for any text, slashes too. */
  readonly pattern: string;
  readonly isWritable: boolean;
}
