import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { requireNamespace } from '../commands/namespaces.ts';
import { hashOf, newSecret } from '../security/secrets.ts';
import { remove } from '../state/changes.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Rights, TokenRecord } from './records.ts';

export interface TokenOrder extends Rights {
  readonly name: string;
  readonly expiresAtMs?: number;
}

const maxTokens = 1000;

/** Nomad's CLI takes any token but a UUID for a task's. Four digits mark the format, which leaves 112 random bits. */
export function newTokenSecret(): string {
  return `7001${newSecret()}`.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

/** Whether it has the form of a named token or of a task's. */
export function looksIssued(token: string): boolean {
  return /^(7001\w{4}-|task1\.)/.test(token);
}

/** An expired token gives up its name. */
export function createToken(transaction: Transaction, order: TokenOrder, secret: string): TokenRecord {
  const { state, context } = transaction;
  const { name, expiresAtMs } = order;
  if (!/^\w[\w.@ -]{0,63}$/.test(name) || name === 'admin.token') {
    throw new RoostError('invalid', `${JSON.stringify(name.slice(0, 80))} cannot be the name of a token.`, {
      hint: 'Use up to 64 letters, digits, spaces and "-_.@", starting with a letter or a digit.',
    });
  }
  if (expiresAtMs !== undefined && expiresAtMs <= context.nowMs) {
    throw new RoostError('invalid', 'The token would have expired already.', { hint: 'Give it a later expiry.' });
  }
  const [oldKey, old] = findToken(state, name) ?? [];
  if (old && !old.hasExpired && (old.expiresAtMs ?? Infinity) > context.nowMs) {
    throw new RoostError('conflict', `There is already a token named ${JSON.stringify(name)}.`, {
      hint: 'Choose another name, or end that one first: roost token revoke',
    });
  }
  if (oldKey) forget(transaction, oldKey);
  if (state.table('tokens').size >= maxTokens) {
    throw new RoostError('too-large', `The cluster has its limit of ${maxTokens} tokens.`, {
      hint: 'Revoke those that have expired or are unused. See them: roost token list',
    });
  }
  const value = { id: context.newId(), name, ...checkedRights(state, order), createdAtMs: context.nowMs, expiresAtMs };
  transaction.apply([{ table: 'tokens', key: hashOf(secret), value }]);
  return requireToken(state, value.id)[1];
}

export function revokeToken(transaction: Transaction, nameOrId: string): TokenRecord {
  const [key, token] = requireToken(transaction.state, nameOrId);
  forget(transaction, key);
  return token;
}

/** Its sessions end with it, so which of them had signed out no longer matters. */
function forget(transaction: Transaction, key: string): void {
  transaction.apply([remove('tokens', key)]);
  if (transaction.state.table('signOuts').has(key)) transaction.apply([remove('signOuts', key)]);
}

/** The error leaves out what was asked for, which may be a secret given by mistake. */
export function requireToken(state: State, nameOrId: string): readonly [key: string, TokenRecord] {
  const found = findToken(state, nameOrId);
  if (found) return found;
  const names = [...state.table('tokens').values()].map(({ name }) => name);
  throw new RoostError('not-found', 'ACL token not found: none has that name or id.', {
    hint: didYouMean(nameOrId, names) ?? 'List them: roost token list',
  });
}

export function checkedRights(state: State, { role, namespaces }: Rights): Rights {
  if (namespaces.length === 0) {
    throw new RoostError('invalid', 'A role needs at least one namespace.', { hint: 'Name some, or "*" for all.' });
  }
  for (const namespace of namespaces) if (namespace !== '*') requireNamespace(state, namespace);
  return { role, namespaces: namespaces.includes('*') ? ['*'] : [...new Set(namespaces)].sort() };
}

function findToken(state: State, nameOrId: string): readonly [key: string, TokenRecord] | undefined {
  const all = [...state.table('tokens')];
  return all.find(([, { id }]) => id === nameOrId) ?? all.find(([, { name }]) => name === nameOrId);
}
