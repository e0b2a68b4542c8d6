import { isVolumeName } from '@roost/shared/volume';
import { shortId } from '@roost/shared/words';
import type { Outlook } from '../../rollout/decision.ts';
import type { Target } from '../../rollout/target.ts';
import type { Allocation, Node, Obstacle } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { hasVolume } from '../data.ts';
import { type AnchorSet, allocationsWithData, anchorSetOf, listOf, nameOf, whyUnfit } from './anchor-set.ts';
import { chooseHome, nodeNameOf, nodesWithVolume } from './choice.ts';
import { anchorNamesOf, homeOf, recordsOf } from './members.ts';
import { anchorSetsOf } from './reconcile.ts';
import type { AnchorRecord } from './records.ts';

export const moveCommand = 'roost apply -f FILE --node NAME';

/** Sentences for a plan: each set's node, why that one, and the volumes that it finds there. */
export function anchorNotes(outlook: Outlook, targets: readonly Target[]): string[] {
  const { state } = outlook;
  return anchorSetsOf(outlook, targets).flatMap((set) => {
    const subject = `The groups of ${nameOf(set)}`;
    const choice = chooseHome(outlook, set);
    if (choice.kind === 'split') return `${subject} need one node, but ${choice.reason}. Choose it: ${moveCommand}`;
    const record = set.records.find(({ basis }) => basis !== 'related') ?? set.records[0];
    if (!record) return `${subject} need one node, and none can take them all yet.`;
    const name = nodeNameOf(state, record.nodeId);
    return [`${subject} run on ${name}, ${reasons[record.basis]}.`, ...volumeNotes(state, set, record.nodeId)];
  });
}

const reasons: Readonly<Record<AnchorRecord['basis'], string>> = {
  asked: 'which was asked for',
  volumes: 'chosen because it has their volumes',
  running: 'chosen because they ran there already',
  related: 'chosen because an anchor that they share is there',
  room: 'chosen because it suits them all and has room',
};

function volumeNotes(state: State, set: AnchorSet, nodeId: string): string[] {
  const name = nodeNameOf(state, nodeId);
  const volumes = [...new Set([...set.volumes.values()].flatMap((each) => [...each]))];
  const adopted = volumes.filter((volume) => hasVolume(state.node(nodeId), volume));
  const missing = volumes.filter((volume) => !adopted.includes(volume) && isVolumeName(volume));
  const strayed = missing.flatMap((volume) => {
    const others = nodesWithVolume(state, volume).map((node) => node.name);
    const advice = 'To bring its data over, use roost volume export and roost volume import.';
    return others.length > 0 ? `The volume "${volume}" exists on ${others.sort().join(' and ')}. ${advice}` : [];
  });
  return [
    ...(adopted.length > 0 ? [`They adopt ${listOf('volume', adopted)}, already on ${name}.`] : []),
    ...(missing.length > 0 ? [`On ${name}, ${listOf('volume', missing)} will start empty.`] : []),
    ...strayed,
  ];
}

/** What keeps an anchored group from being placed. `obstacleOn` is asked only about the node of its anchors. */
export function anchorObstacles(
  outlook: Outlook,
  target: Target,
  obstacleOn: (node: Node) => Obstacle | undefined,
): Map<Node, Obstacle> {
  const { state } = outlook;
  const set = anchorSetOf(outlook, target);
  const onEach = (judge: (node: Node) => Obstacle | undefined): Map<Node, Obstacle> =>
    new Map(
      [...state.table('nodes').values()].flatMap((node) => {
        const obstacle = judge(node);
        return obstacle ? [[node, obstacle] as const] : [];
      }),
    );
  const homeId = homeOf(state, set.namespace, target.group);
  const choice = chooseHome(outlook, set);
  if (choice.kind === 'split') {
    const apart = allocationsWithData(set).find(
      (each) => each.jobKey === target.version.jobKey && each.group === target.group.name && each.nodeId !== homeId,
    );
    const way = apart && homeId ? `roost alloc release ${shortId(apart.id)}` : moveCommand;
    const reason = `the group's data is in more than one place: ${choice.reason} (to choose: ${way})`;
    if (homeId === undefined || apart) return onEach(() => ({ kind: 'data', reason }));
  }
  if (homeId === undefined) return onEach((node) => whyUnfit(outlook, set, node));
  const home = state.node(homeId);
  const advice = ` (to use another node: ${moveCommand})`;
  if (!home)
    return onEach(() => ({ kind: 'data', reason: `${nameOf(set)} is on ${nodeNameOf(state, homeId)}${advice}` }));
  const obstacle = obstacleOn(home);
  const reason = `${home.name} has ${nameOf(set)}, but ${obstacle?.reason}${advice}`;
  return new Map(obstacle ? [[home, { kind: 'data', reason }]] : []);
}

/** The anchors with volumes that hold an allocation to its node. */
export function anchorsHolding(state: State, allocation: Allocation): string[] {
  const namespace = state.version(allocation.jobKey, allocation.jobVersion)?.job.namespace ?? '';
  return recordsOf(state, namespace, anchorNamesOf(state.groupOf(allocation)))
    .filter(({ nodeId, volumes }) => nodeId === allocation.nodeId && volumes.length > 0)
    .map(({ name }) => name);
}
