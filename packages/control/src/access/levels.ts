import type { Role } from '@roost/shared/wire/token';
import type { Rights } from './records.ts';

interface Level {
  readonly roles: readonly Role[];
  /** Completes "it may not …". */
  readonly deed: string;
  /** Whether a task's token has it with no role. For variables, the path then decides. */
  readonly isForTasks?: true;
  readonly isReading?: true;
}

const anyRole = ['read-only', 'deploy-only', 'admin'] as const;

/** What a route can ask of a token. */
const levels = {
  self: { roles: anyRole, deed: 'describe itself', isForTasks: true, isReading: true },
  'read-services': { roles: anyRole, deed: 'read services', isForTasks: true, isReading: true },
  read: { roles: anyRole, deed: 'read this', isReading: true },
  'read-logs': { roles: anyRole, deed: 'read logs', isReading: true },
  'list-variables': { roles: anyRole, deed: 'list variables', isForTasks: true },
  /** Running and steering jobs. On a route that is about no namespace, it counts as `operator`. */
  write: { roles: ['deploy-only', 'admin'], deed: 'run or steer jobs' },
  'read-variables': { roles: ['admin'], deed: 'read variables', isForTasks: true },
  'write-variables': { roles: ['admin'], deed: 'change variables', isForTasks: true },
  /** Such as an allocation's files, into which templates put the values of variables. */
  'read-secrets': { roles: ['admin'], deed: 'read what may hold secrets' },
  'write-secrets': { roles: ['admin'], deed: 'change secrets, or who reads them' },
  exec: { roles: ['admin'], deed: 'run commands in tasks' },
  /** Only for an admin of every namespace. */
  operator: { roles: ['admin'], deed: 'manage the cluster' },
} as const satisfies Record<string, Level>;

export type AccessLevel = keyof typeof levels;

export function levelOf(name: AccessLevel): Level {
  return levels[name];
}

/** The namespace "*" asks for all of them, and none for at least one. */
export function allows(rights: Rights | undefined, level: AccessLevel, namespace?: string): boolean {
  if (!rights || !levelOf(level).roles.includes(rights.role)) return false;
  if (rights.namespaces.includes('*')) return true;
  return level !== 'operator' && (namespace === undefined || rights.namespaces.includes(namespace));
}
