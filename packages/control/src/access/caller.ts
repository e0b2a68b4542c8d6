import { RoostError } from '@roost/shared/errors';
import { formatTime } from '@roost/shared/words';
import { hashOf } from '../security/secrets.ts';
import { isLive } from '../state/lifecycle.ts';
import type { Allocation } from '../state/records.ts';
import type { State } from '../state/state.ts';
import type { Keyring } from '../variables/keyring.ts';
import { grantsOf } from '../variables/rights.ts';
import { type AccessLevel, allows, levelOf } from './levels.ts';
import type { Rights, TokenRecord } from './records.ts';
import { taskNamedBy } from './task-token.ts';

/** Who is calling, and what they may do. */
export interface Caller {
  readonly holder: Holder;
  /** A task's are its job's grant as it is at the time of asking. */
  rights(): Rights | undefined;
  /** The namespace "*" asks for all of them, and none for at least one. */
  may(level: AccessLevel, namespace?: string): boolean;
  /** Whether it may read that namespace's jobs, allocations and the like. */
  mayRead(namespace: string): boolean;
  /** Why it may not, if so. */
  refusal(level: AccessLevel, namespace?: string): RoostError | undefined;
  /** Throws unless it may. */
  require(level: AccessLevel, namespace?: string): void;
}

export type Holder =
  /** Of admin.token, or anyone on a dev server. */
  | { readonly kind: 'owner'; readonly isSession?: boolean }
  | { readonly kind: 'nobody' }
  | { readonly kind: 'named'; readonly key: string; readonly token: TokenRecord }
  | { readonly kind: 'task'; readonly allocation: Allocation; readonly task: string };

export function callerOf(holder: Holder, cluster: { readonly state: State }): Caller {
  const rights = (): Rights | undefined => rightsOf(holder, cluster);
  const may: Caller['may'] = (level, namespace) =>
    (holder.kind === 'task' && levelOf(level).isForTasks === true) || allows(rights(), level, namespace);
  return {
    holder,
    rights,
    may,
    mayRead: (namespace) => may('read', namespace),
    refusal: (level, namespace) => (may(level, namespace) ? undefined : forbidden(holder, rights(), level, namespace)),
    require(level, namespace): void {
      if (!may(level, namespace)) throw forbidden(holder, rights(), level, namespace);
    },
  };
}

/** For any token but admin.token. The stock Nomad CLI looks for "Permission denied". */
export function holderOf(state: State, keyring: Keyring, secret: string, nowMs: number): Holder {
  const key = hashOf(secret);
  const token = state.table('tokens').get(key);
  if (token?.expiresAtMs !== undefined && (token.hasExpired || token.expiresAtMs <= nowMs)) {
    throw unauthenticated(`the token ${JSON.stringify(token.name)} expired at ${formatTime(token.expiresAtMs)}`);
  }
  if (token) return { kind: 'named', key, token };

  const name = taskNamedBy(keyring, secret);
  if (!name) throw unauthenticated("this is not one of the cluster's tokens, or it was revoked");
  const { allocationId, task } = name;
  const allocation = state.table('allocations').get(allocationId);
  const tasks = allocation && isLive(allocation) ? state.groupOf(allocation)?.tasks : undefined;
  if (allocation && tasks?.some((each) => each.name === task && each.identity))
    return { kind: 'task', allocation, task };
  throw unauthenticated('this is the token of a task that has been stopped');
}

export function unauthenticated(why: string): RoostError {
  return new RoostError('unauthenticated', `Permission denied: ${why}.`, {
    hint: 'Set ROOST_TOKEN, or the X-Nomad-Token header, to a token from "roost token create", or to the contents of admin.token in the server\'s data directory.',
  });
}

export function nameOfHolder(holder: Holder): string {
  switch (holder.kind) {
    case 'owner':
      return 'admin.token';
    case 'nobody':
      return 'anonymous';
    case 'named':
      return holder.token.name;
    case 'task':
      return `${holder.allocation.jobKey}/${holder.allocation.group}/${holder.task}`;
  }
}

function rightsOf(holder: Holder, cluster: { readonly state: State }): Rights | undefined {
  switch (holder.kind) {
    case 'owner':
      return { role: 'admin', namespaces: ['*'] };
    case 'nobody':
      return undefined;
    case 'named':
      return holder.token;
    case 'task':
      return grantsOf(cluster.state, holder.allocation)?.rights;
  }
}

function forbidden(holder: Holder, rights: Rights | undefined, level: AccessLevel, namespace?: string): RoostError {
  const { deed, roles } = levelOf(level);
  const isEverywhere = level === 'operator' || namespace === '*';
  const here = namespace === undefined || isEverywhere ? '' : ` in the namespace ${JSON.stringify(namespace)}`;
  const message = `Permission denied: the token ${JSON.stringify(nameOfHolder(holder))} may not ${deed}${here}.`;
  const needed = `It takes the role ${roles.join(' or ')}${isEverywhere ? ' for all namespaces' : ''}.`;
  const where = rights?.namespaces.includes('*') ? 'all namespaces' : rights?.namespaces.join(', ');
  const has = rights ? ` This token is ${rights.role} for ${where}.` : '';
  const next = holder.kind === 'task' ? ' To give its job a role: roost token grant' : '';
  const isElsewhere = here !== '' && allows(rights, level);
  const hint = isElsewhere ? `It is only for ${where}. Choose with -namespace.` : needed + has + next;
  return new RoostError('forbidden', message, { hint });
}
