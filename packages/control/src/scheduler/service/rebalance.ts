import type { Context, Decision, Outlook } from '../../rollout/decision.ts';
import { gateOf, type Target } from '../../rollout/target.ts';
import { amendAllocation } from '../../state/changes.ts';
import type { Allocation } from '../../state/records.ts';
import { Chooser } from './chooser.ts';
import { situationOf } from './placing.ts';
import { addTo, costOf, evenPreference, type Zone } from './preference.ts';

const roundingError = 1e-6;

/** The fewest allocations whose move gives the best spread that there is room for. Those with data stay. */
export function misplacedIn(outlook: Outlook, target: Target): Allocation[] {
  const { state } = outlook;
  const { version, group } = target;
  const census = outlook.census(target);
  const preference = evenPreference(version.job, group);
  const situation = situationOf(census, target, 'vacancy', target);
  const chooser = new Chooser(state, target, { ...situation, preference, willFree: () => false });
  const movable = new Map<Zone, Allocation[]>();
  for (const allocation of situation.staying) {
    const node = state.node(allocation.nodeId);
    if (!node || allocation.hasData || node.status !== 'ready') continue;
    const zone = preference.zoneOf(node);
    if (!movable.get(zone)?.push(allocation)) movable.set(zone, [allocation]);
  }
  const misplaced: Allocation[] = [];
  while (movable.size > 0) {
    const fullest = [...movable.keys()].reduce((a, b) => (costOf(b, -1) > costOf(a, -1) ? b : a));
    const allocation = movable.get(fullest)?.pop();
    addTo(fullest, -1);
    const choice = allocation && chooser.choose();
    if (choice && costOf(preference.zoneOf(choice.node)) < costOf(fullest) - roundingError) {
      chooser.claim(choice, allocation.id);
      misplaced.push(allocation);
    } else {
      addTo(fullest, 1);
      movable.delete(fullest);
    }
  }
  return misplaced;
}

/** Canaries and surge go where there is room beside the old allocations. Once those have gone, the spread is mended. */
export function mendSpread(outlook: Outlook, target: Target, { nowMs }: Context): Decision {
  const census = outlook.census(target);
  const hasMakeshift = census.countedAstir.some(({ holder }) => holder?.isMakeshift);
  if (!hasMakeshift || gateOf(target) !== 'open' || census.stopping.length > 0) return { changes: [] };
  if (census.standing().outdated > 0 || census.countedAstir.some((instance) => census.isInFlight(instance)))
    return { changes: [] };
  const misplaced = new Set(misplacedIn(outlook, target));
  const changes = census.counted.flatMap(({ holder }) => {
    if (!holder || !(holder.isMakeshift || misplaced.has(holder))) return [];
    return amendAllocation(holder, { isMakeshift: undefined, isMisplaced: misplaced.has(holder) || undefined }, nowMs);
  });
  return { changes };
}
