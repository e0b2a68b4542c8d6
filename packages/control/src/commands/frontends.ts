import { createHash } from 'node:crypto';
import { RoostError } from '@roost/shared/errors';
import type { Frontend, Ingress } from '@roost/shared/frontend';
import { isSameData } from '@roost/shared/same-data';
import { settleNodePorts } from '../catalog/node-ports.ts';
import { scopedKeyOf } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import type { Transaction } from '../transaction.ts';
import { requireNamespace } from './namespaces.ts';

/** 10.213.0.0/16, without the addresses that end in 0 or 255. */
const hostsPerBlock = 254;
const addressCount = 256 * hostsPerBlock;

export function putFrontend(transaction: Transaction, wanted: Frontend): void {
  const { state, context } = transaction;
  requireNamespace(state, wanted.namespace);
  const key = scopedKeyOf(wanted.namespace, wanted.name);
  const known = state.table('frontends').get(key);
  const frontend = { ...wanted, ports: settleNodePorts(state, wanted, known) };
  if (known && isSameData(contentOf(known), contentOf(frontend))) return;
  const { address, createdAtMs } = known ?? { address: freeAddress(state, key), createdAtMs: context.nowMs };
  transaction.apply([{ table: 'frontends', key, value: { ...frontend, address, createdAtMs } }]);

  const identity = state.table('cluster').get('identity');
  if (identity && !identity.hasHadFrontends) {
    transaction.apply([{ table: 'cluster', key: 'identity', value: { ...identity, hasHadFrontends: true } }]);
  }
}

export function putIngress(transaction: Transaction, ingress: Ingress): void {
  requireNamespace(transaction.state, ingress.namespace);
  const key = scopedKeyOf(ingress.namespace, ingress.name);
  if (isSameData(transaction.state.table('ingresses').get(key)?.routes, ingress.routes)) return;
  transaction.apply([{ table: 'ingresses', key, value: ingress }]);
}

function contentOf({ type, externalName = '', selector, ports, balancer = {} }: Frontend): unknown[] {
  return [type ?? '', externalName, selector, ports, balancer];
}

/** Starts from the name, so one that is deleted and made again is still where running tasks were told it is. */
function freeAddress(state: State, key: string): string {
  const taken = new Set([...state.table('frontends').values()].map(({ address }) => address));
  const start = createHash('sha256').update(key).digest().readUInt32BE();
  for (let step = 0; step < addressCount; step++) {
    const slot = (start + step) % addressCount;
    const address = `10.213.${Math.floor(slot / hostsPerBlock)}.${(slot % hostsPerBlock) + 1}`;
    if (!taken.has(address)) return address;
  }
  throw new RoostError('too-large', `All ${addressCount} addresses for Services are taken.`, {
    hint: 'Delete a Service that is no longer needed.',
  });
}
