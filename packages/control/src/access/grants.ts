import { RoostError } from '@roost/shared/errors';
import { partsOfJobKey } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
import { requireNamespace } from '../commands/namespaces.ts';
import { type Draft, remove } from '../state/changes.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { GrantRecord, Rights, VariableGrant } from './records.ts';
import { checkedRights } from './tokens.ts';

const maxPatterns = 100;

export function grantVariables(transaction: Transaction, jobKey: string, grant: VariableGrant): void {
  requireNamespace(transaction.state, grant.namespace);
  if (!/^[\w~.*-]+(\/[\w~.*-]+)*$/.test(grant.pattern) || grant.pattern.length > 300) {
    throw new RoostError('invalid', `${JSON.stringify(grant.pattern.slice(0, 300))} is no pattern for paths.`, {
      hint: 'Write a path, in which "*" may stand for any text, as in "shared/*".',
    });
  }
  const known = grantsOfJob(transaction.state, jobKey);
  const variables = [...known.variables.filter((each) => !isSameTarget(each, grant)), grant];
  if (variables.length > maxPatterns) {
    throw new RoostError('too-large', `A job can have at most ${maxPatterns} grants.`, {
      hint: 'Cover several paths with one pattern, as in "shared/*".',
    });
  }
  store(transaction, { ...known, variables });
}

export function revokeVariables(transaction: Transaction, jobKey: string, grant: VariableGrant): void {
  const known = grantsOfJob(transaction.state, jobKey);
  const variables = known.variables.filter((each) => !isSameTarget(each, grant));
  if (variables.length === known.variables.length) throw noGrant(jobKey, `grant of ${JSON.stringify(grant.pattern)}`);
  store(transaction, { ...known, variables });
}

export function grantRole(transaction: Transaction, jobKey: string, rights: Rights): void {
  const { state } = transaction;
  store(transaction, { ...grantsOfJob(state, jobKey), rights: checkedRights(state, rights) });
}

export function revokeRole(transaction: Transaction, jobKey: string): void {
  const { rights, ...rest } = grantsOfJob(transaction.state, jobKey);
  if (!rights) throw noGrant(jobKey, 'role');
  store(transaction, rest);
}

/** A later namespace of the same name must not inherit what was allowed to this one, or in it. */
export function forgetNamespace(transaction: Transaction, name: string): void {
  const { state } = transaction;
  const without = ({ role, namespaces }: Rights): Rights | undefined => {
    const left = namespaces.filter((each) => each !== name);
    return left.length > 0 ? { role, namespaces: left } : undefined;
  };
  for (const [key, token] of [...state.table('tokens')]) {
    if (!token.namespaces.includes(name)) continue;
    const rights = without(token);
    transaction.apply([{ table: 'tokens', key, value: rights && { ...token, ...rights } }]);
  }
  for (const { jobKey, variables, rights } of [...state.table('grants').values()]) {
    const left = { variables: variables.filter((each) => each.namespace !== name), rights: rights && without(rights) };
    store(transaction, partsOfJobKey(jobKey).namespace === name ? { jobKey, variables: [] } : { jobKey, ...left });
  }
}

function grantsOfJob(state: State, jobKey: string): Draft<GrantRecord> {
  requireNamespace(state, partsOfJobKey(jobKey).namespace);
  const known = state.table('grants').get(jobKey);
  return { jobKey, variables: known?.variables ?? [], rights: known?.rights };
}

function store(transaction: Transaction, value: Draft<GrantRecord>): void {
  const { jobKey, variables, rights } = value;
  const known = transaction.state.table('grants').get(jobKey);
  if (known && isSameData(known.variables, variables) && isSameData(known.rights, rights)) return;
  const isEmpty = variables.length === 0 && !rights;
  transaction.apply([isEmpty ? remove('grants', jobKey) : { table: 'grants', key: jobKey, value }]);
}

function isSameTarget(a: VariableGrant, b: VariableGrant): boolean {
  return a.namespace === b.namespace && a.pattern === b.pattern;
}

function noGrant(jobKey: string, what: string): RoostError {
  return new RoostError('not-found', `The job ${JSON.stringify(partsOfJobKey(jobKey).jobId)} has no ${what}.`, {
    hint: 'List them: roost var grants',
  });
}
