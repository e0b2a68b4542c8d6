import type { Indexed } from './common.ts';

export const roles = ['read-only', 'deploy-only', 'admin'] as const;
export type Role = (typeof roles)[number];

/** GET /v1/acl/token/self, and a list from GET /v1/acl/tokens. */
export interface WireToken extends Indexed {
  readonly AccessorID: string;
  /** Empty, except in the answer that creates it. */
  readonly SecretID: string;
  readonly Name: string;
  readonly Type: 'management' | 'client';
  readonly Policies: readonly string[] | null;
  readonly Roles: null;
  readonly Global: boolean;
  readonly CreateTime: string | null;
  readonly ExpirationTime: string | null;
  /** Ours. "task" is a task's own token, whose job was granted no role. */
  readonly Role: Role | 'task';
  /** Ours. Where the role holds: `["*"]` for everywhere. */
  readonly Namespaces: readonly string[];
}

/** GET /v1/grants gives a list: what each job's tasks may do beyond the usual. */
export interface WireGrants extends Indexed {
  readonly Namespace: string;
  readonly JobID: string;
  readonly Variables: readonly { readonly Namespace: string; readonly Path: string; readonly Write: boolean }[];
  readonly Role: Role | '';
  readonly Namespaces: readonly string[];
}
