import { isBatch } from '@roost/shared/job';
import { compareText } from '@roost/shared/text-order';
import { shortId } from '@roost/shared/words';
import type { Outlook } from '../../rollout/decision.ts';
import { isDraining, isLive } from '../../state/lifecycle.ts';
import type { Node } from '../../state/records.ts';
import type { State } from '../../state/state.ts';
import { hasVolume } from '../data.ts';
import { evicts, mismatchOf, whyClosed } from '../feasibility.ts';
import { roomOn } from '../room.ts';
import { costOf, Preference } from '../service/preference.ts';
import { type AnchorSet, allocationsWithData, listOf, memberFor, stillToRun, whyUnfit } from './anchor-set.ts';
import type { AnchorRecord } from './records.ts';

export type AnchorChoice =
  | { readonly kind: 'node'; readonly nodeId: string; readonly basis: AnchorRecord['basis'] }
  /** Its data is in more than one place. The reason is a clause that says where. */
  | { readonly kind: 'split'; readonly reason: string }
  /** No node can take it. */
  | { readonly kind: 'wait' };

/** Where a set belongs: with its data if it has any, else where it is, else where all of it fits. */
export function chooseHome(outlook: Outlook, set: AnchorSet): AnchorChoice {
  return withData(outlook.state, set) ?? withoutData(outlook, set);
}

export function nodesWithVolume(state: State, volume: string): Node[] {
  return [...state.table('nodes').values()].filter((node) => hasVolume(node, volume));
}

export function nodeNameOf(state: State, nodeId: string): string {
  return state.node(nodeId)?.name ?? `the purged node ${shortId(nodeId)}`;
}

function withData(state: State, set: AnchorSet): AnchorChoice | undefined {
  const settled = set.records.filter(
    ({ name, volumes, basis }) => volumes.length > 0 || (basis === 'asked' && set.volumes.get(name)?.size),
  );
  const ties = [
    ...settled.map(({ name, nodeId }) => ({ nodeId, what: listOf('anchor', [name]) })),
    ...allocationsWithData(set).map(({ group, nodeId }) => ({ nodeId, what: `the data of group "${group}"` })),
  ];
  const sought = [...set.volumes].flatMap(([name, volumes]) =>
    settled.some((record) => record.name === name) ? [] : [...volumes],
  );
  const found = sought
    .map((volume) => ({ volume, nodeIds: nodesWithVolume(state, volume).map(({ id }) => id) }))
    .filter(({ nodeIds }) => nodeIds.length > 0);
  if (ties.length === 0 && found.length === 0) return undefined;

  // Among several nodes with the volumes, the one where the set already runs is no guess.
  const inUse = set.allocations.filter(isLive).map(({ nodeId }) => nodeId);
  const holders = found.flatMap(({ nodeIds }) => nodeIds);
  const claims = ties.length > 0 ? ties.map(({ nodeId }) => nodeId) : holders.filter((id) => inUse.includes(id));
  const [nodeId, rival] = new Set(claims.length > 0 ? claims : holders);
  if (nodeId !== undefined && rival === undefined && found.every(({ nodeIds }) => nodeIds.includes(nodeId))) {
    return { kind: 'node', nodeId, basis: found.length > 0 ? 'volumes' : settled.length > 0 ? 'related' : 'running' };
  }
  const on = (nodeIds: readonly string[]): string =>
    nodeIds
      .map((id) => nodeNameOf(state, id))
      .sort()
      .join(' and ');
  const places = new Set([
    ...ties.map((tie) => `${tie.what} is on ${on([tie.nodeId])}`),
    ...found.map(({ volume, nodeIds }) => `${listOf('volume', [volume])} is on ${on(nodeIds)}`),
  ]);
  return { kind: 'split', reason: [...places].join(', and ') };
}

function withoutData(outlook: Outlook, set: AnchorSet): AnchorChoice {
  const { state } = outlook;
  const asked = set.records.filter(({ basis }) => basis === 'asked');
  const [nodeId, rival] = new Set((asked.length > 0 ? asked : set.records).map((record) => record.nodeId));
  const home = rival === undefined ? state.node(nodeId ?? '') : undefined;
  if (home && !shouldLeave(outlook, set, home, asked.length > 0))
    return { kind: 'node', nodeId: home.id, basis: 'related' };
  if (set.members.every((member) => stillToRun(outlook, member) === 0)) return { kind: 'wait' };
  const best = bestNodeFor(outlook, set);
  if (!best) return { kind: 'wait' };
  return { kind: 'node', nodeId: best.node.id, basis: best.running > 0 ? 'running' : 'room' };
}

/** When the agent of a node that is down is sure to have stopped the set by itself. 0 if there is nothing to await. */
export function mayLeaveAtMs(state: State, set: AnchorSet): number {
  return Math.max(
    0,
    ...set.allocations.filter(isLive).map((allocation) => {
      const node = state.node(allocation.nodeId);
      const afterMs = memberFor(set, allocation)?.group.disconnect?.stopOnAgentAfterMs;
      return node?.status === 'down' && afterMs !== undefined ? node.statusSinceMs + afterMs : 0;
    }),
  );
}

function shouldLeave(outlook: Outlook, set: AnchorSet, home: Node, wasAsked: boolean): boolean {
  const here = set.allocations.filter(({ nodeId }) => nodeId === home.id);
  if (wasAsked && here.length === 0) return false;
  const live = here.filter(isLive);
  const running = live.flatMap((each) => (each.wasStarted && memberFor(set, each)) || []);
  if (home.status === 'down') return !running.some(({ group }) => group.disconnect?.replaces === false);
  if (isDraining(home)) return !running.some(({ version }) => isBatch(version.job.type));
  if (live.length === 0) return (wasAsked ? whyClosed(home) : whyUnfit(outlook, set, home)) !== undefined;
  const isLeftOut = set.members.some(({ version, group }) => evicts(mismatchOf(home, version.job, group)));
  return isLeftOut && !wasAsked;
}

/** Where most of it runs already, then by affinity, then the fullest or the emptiest. */
function bestNodeFor(outlook: Outlook, set: AnchorSet): { node: Node; running: number } | undefined {
  const { state } = outlook;
  const sign = state.table('settings').get('scheduler')?.algorithm === 'spread' ? -1 : 1;
  const preferences = set.members.map(({ version, group }) => new Preference(version.job, group));
  const ranked = [...state.table('nodes').values()]
    .filter((node) => !whyUnfit(outlook, set, node))
    .map((node) => {
      const { cpuMhz, memoryMiB } = roomOn(state, node);
      return {
        node,
        running: set.allocations.filter((each) => isLive(each) && each.nodeId === node.id).length,
        cost: preferences.reduce((sum, preference) => sum + costOf(preference.zoneOf(node)), 0),
        free: sign * (cpuMhz / (node.total.cpuMhz || 1) + memoryMiB / (node.total.memoryMiB || 1)),
      };
    });
  return ranked.sort(
    (a, b) => b.running - a.running || a.cost - b.cost || a.free - b.free || compareText(a.node.name, b.node.name),
  )[0];
}
