import { RoostError } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import { scopedKeyOf, type VariableRecord } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import type { Items, Keyring, VariableName } from '../variables/keyring.ts';
import { requireNamespace } from './namespaces.ts';
import { requireRoomFor } from './quotas.ts';

/** Kubernetes counts only the values towards its limit. */
const maxValuesKiB = 1024;
const maxKeysKiB = 256;
/** Room for "configmaps/" and a Kubernetes name. */
const maxPathLength = 300;

export function putVariable(transaction: Transaction, keyring: Keyring, name: VariableName, items: Items): void {
  const { state, context } = transaction;
  const { namespace, path } = name;
  requireNamespace(state, namespace);
  checkPath(path);
  checkSize(path, 'values', Object.values(items), maxValuesKiB);
  checkSize(path, 'keys', Object.keys(items), maxKeysKiB);
  if (Object.hasOwn(items, '')) throw new RoostError('invalid', `An item of the variable "${path}" has no key.`);

  requireRoomFor(state, 'variables', scopedKeyOf(namespace, path));
  const known = findVariable(state, name);
  if (known && isSameData(keyring.open(known), items)) return;
  const content = { sealed: keyring.seal(name, items), itemCount: Object.keys(items).length };
  const times = { createdAtMs: known?.createdAtMs ?? context.nowMs, modifiedAtMs: context.nowMs };
  const value = { namespace, path, ...content, ...times };
  transaction.apply([{ table: 'variables', key: scopedKeyOf(namespace, path), value }]);
}

export function findVariable(state: State, { namespace, path }: VariableName): VariableRecord | undefined {
  return state.table('variables').get(scopedKeyOf(namespace, path));
}

export function requireVariable(state: State, name: VariableName): VariableRecord {
  const variable = findVariable(state, name);
  if (variable) return variable;
  const [namespace, path] = [JSON.stringify(name.namespace), JSON.stringify(name.path)];
  throw new RoostError('not-found', `variable not found: the namespace ${namespace} has none at ${path}.`, {
    hint: 'List them: roost var list',
  });
}

function checkPath(path: string): void {
  const isSegment = (segment: string): boolean => /^[\w~.-]+$/.test(segment) && !/^\.\.?$/.test(segment);
  if (path.length <= maxPathLength && path.split('/').every(isSegment)) return;
  throw new RoostError('invalid', `${JSON.stringify(path.slice(0, maxPathLength))} cannot be the path of a variable.`, {
    hint: `Use up to ${maxPathLength} letters, digits and "-_~.", with single slashes between the parts.`,
  });
}

function checkSize(path: string, what: string, texts: readonly string[], maxKiB: number): void {
  const bytes = texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  if (bytes <= maxKiB * 1024) return;
  const message = `The ${what} of the variable "${path}" come to ${bytes} bytes, over the limit of ${maxKiB} KiB.`;
  throw new RoostError('too-large', message, { hint: 'Split it, or move large data into an image.' });
}
