import type { Outlook } from '../../rollout/decision.ts';
import type { Target } from '../../rollout/target.ts';
import type { Allocation } from '../../state/records.ts';
import { Chooser } from './chooser.ts';
import { situationOf } from './placing.ts';
import { addTo, costOf, Preference, spreadsOf, type Zone } from './preference.ts';

/** A group with no spread block is evened out over the nodes. */
const overNodes = { attribute: '${node.unique.id}', weight: 1, targets: [] };
const roundingError = 1e-6;

/** The fewest allocations whose move gives the best spread that there is room for. Those with data stay. */
export function misplacedIn(outlook: Outlook, target: Target): Allocation[] {
  const { state } = outlook;
  const { version, group } = target;
  const census = outlook.census(target);
  const spreads = spreadsOf(version.job, group);
  const preference = new Preference(version.job, group, spreads.length > 0 ? spreads : [overNodes]);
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
