import type { Target } from '../../rollout/target.ts';
import { isServing } from '../../state/lifecycle.ts';
import type { State } from '../../state/state.ts';
import { keepsData } from '../data.ts';
import { type Instance, isInUse, type Judge } from './instance.ts';
import { LazyHeap } from './lazy-heap.ts';
import { addTo, costOf, evenPreference, type Zone } from './preference.ts';

/**
 * The indexes that the count has room for. Those in use keep their place, and the lowest free ones make up the rest, so
 * a gap that scaling down leaves is closed again as allocations come and go.
 */
export function countedIndexes(
  state: State,
  target: Target,
  judge: Judge,
  instances: readonly Instance[],
): Set<number> {
  const { count } = target.group;
  const inUse = instances.filter(isInUse);
  const isInOrder = inUse.every(({ index }) => index < count) || dependsOnIndexes(target);
  const dismissed = isInOrder ? undefined : leastNeeded(state, target, judge, inUse, inUse.length - count);
  const indexes = new Set(
    dismissed ? inUse.filter((instance) => !dismissed.has(instance)).map(({ index }) => index) : [],
  );
  for (let index = 0; indexes.size < count; index++) indexes.add(index);
  return indexes;
}

function dependsOnIndexes({ version, group }: Target): boolean {
  return version.job.type === 'batch' || keepsData(group) || /NOMAD_ALLOC_(INDEX|NAME)/.test(JSON.stringify(group));
}

/** First what does not serve, then what is outdated; among equals, from the fullest zone, and the highest index. */
function leastNeeded(
  state: State,
  target: Target,
  judge: Judge,
  inUse: readonly Instance[],
  excess: number,
): Set<Instance> {
  const dismissed = new Set<Instance>();
  if (excess <= 0) return dismissed;
  const preference = evenPreference(target.version.job, target.group);
  const worthOf = ({ holder, successor }: Instance): number => {
    const serving = [successor, holder].find((each) => each && isServing(each));
    return serving ? 2 + Number(!judge.isOutdated(serving) && !judge.isLeaving(serving)) : Number(holder !== undefined);
  };
  const byZone = new Map<Zone, Instance[]>();
  for (const instance of inUse.toSorted((a, b) => worthOf(b) - worthOf(a) || a.index - b.index)) {
    const node = state.node((instance.successor ?? instance.holder ?? instance.absent[0])?.nodeId ?? '');
    if (!node) continue;
    const zone = preference.zoneOf(node);
    addTo(zone, 1);
    if (!byZone.get(zone)?.push(instance)) byZone.set(zone, [instance]);
  }
  const zones = new LazyHeap([...byZone], ([zone, members]) => {
    const last = members.at(-1);
    return last && [worthOf(last), -costOf(zone, -1), -last.index];
  });
  for (let top = zones.peek(); top && dismissed.size < excess; top = zones.peek()) {
    const [zone, members] = top.item;
    for (const instance of members.splice(-1)) dismissed.add(instance);
    addTo(zone, -1);
  }
  return dismissed;
}
