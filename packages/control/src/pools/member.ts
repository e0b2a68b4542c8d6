import type { Node } from '../state/records.ts';
import type { HostUpdate } from './records.ts';
import { emptyHash } from './render.ts';

/** An agent was sent an order, and has not said how it ended. No pool has this for its target. */
export const unknownHash = 'unknown';

export function poolOf(node: Node): string {
  return node.labelPool?.name ?? node.pool;
}

export function labelsOf({ meta, labels }: Pick<Node, 'meta' | 'labels'>): Readonly<Record<string, string>> {
  if (!labels) return meta;
  const entries = Object.entries({ ...meta, ...labels });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null));
}

export function hashOn(node: Node): string {
  return node.configHash ?? emptyHash;
}

export function isCordoned({ update }: Node): boolean {
  if (!update || update.upgrade) return false;
  return update.step !== 'await-system-jobs' || update.failure !== undefined;
}

export function isUpdating({ update }: Node): boolean {
  return update !== undefined && update.failure === undefined;
}

/** Its agent has the order, or will when it next connects. */
export function isOrdered(node: Node | undefined): boolean {
  return node !== undefined && isUpdating(node) && isCordoned(node) && node.update?.step !== 'drain';
}

/** An agent carries an order out to its end, even after the server has given up on it. */
export function mayReboot(node: Node): boolean {
  return isOrdered(node) || node.update?.failure?.isUnsettled === true;
}

/** The server stops waiting for the node's step, which makes it degraded. */
export function givenUp(node: Node, update: HostUpdate, reason: string): Node {
  const isUnsettled = isOrdered(node);
  const failure = { reason, output: update.output ?? '', isUnsettled };
  return {
    ...node,
    configHash: isUnsettled ? unknownHash : node.configHash,
    update: { ...update, output: undefined, failure },
  };
}
