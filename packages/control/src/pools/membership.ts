import { RoostError } from '@roost/shared/errors';
import { isSameData } from '@roost/shared/same-data';
import { type Change, type Draft, putNode } from '../state/changes.ts';
import type { Node } from '../state/records.ts';
import type { State } from '../state/state.ts';
import { labelsOf } from './member.ts';
import { selects } from './selector.ts';

/** The node in the pool that its agent's config or its labels call for. One that several select stays where it is. */
export function withMembership(state: State, node: Draft<Node>): Draft<Node> {
  const pools = state.table('pools');
  const labels = labelsOf(node);
  const candidates = node.pool === 'default' ? [...pools.values()] : [];
  const matches = candidates.filter(({ nodeSelector }) => nodeSelector && selects(nodeSelector, labels));
  const isContested = matches.length > 1;
  const pool = isContested ? pools.get(node.labelPool?.name ?? '') : matches[0];
  const labelPool = pool && { name: pool.name, parent: pool.parent };
  const contestedBy = isContested ? matches.map(({ name }) => name).sort() : undefined;
  const isSame = isSameData(labelPool, node.labelPool) && isSameData(contestedBy, node.contestedBy);
  return isSame ? node : { ...node, labelPool, contestedBy };
}

/** For when the pools' selectors have changed. */
export function regroupNodes(state: State): Change[] {
  return [...state.table('nodes').values()].flatMap((node) => {
    const moved = withMembership(state, node);
    return moved === node ? [] : [putNode(moved)];
  });
}

const maxLabels = 256;

/** Null removes a label, also one that comes from the agent's meta. */
export function relabel(state: State, node: Node, edits: Readonly<Record<string, string | null>>): Change[] {
  const entries = Object.entries({ ...node.labels, ...edits }).filter(
    ([key, value]) => value !== null || Object.hasOwn(node.meta, key),
  );
  if (entries.length > maxLabels) throw new RoostError('too-large', `A node can have at most ${maxLabels} labels.`);
  for (const [key, value] of Object.entries(edits)) if (value !== null) checkLabel(key, value);
  const labels = entries.length > 0 ? Object.fromEntries(entries) : undefined;
  return isSameData(labels, node.labels) ? [] : [putNode(withMembership(state, { ...node, labels }))];
}

function checkLabel(key: string, value: string): void {
  const subject = `The label ${JSON.stringify(key.slice(0, 80))}`;
  if (!/^\w[\w./-]{0,316}$/.test(key)) {
    throw new RoostError('invalid', `${subject} does not have a label's name.`, {
      hint: 'Use letters, digits and . _ - /, as in node-role.kubernetes.io/canary.',
    });
  }
  if (value.length > 1024 || /\p{Cc}/u.test(value))
    throw new RoostError('invalid', `${subject} needs a value of one line, with at most 1024 characters.`);
}
