import { ownValue } from '@roost/shared/data';
import type { Frontend } from '@roost/shared/frontend';
import type { Group } from '@roost/shared/job';
import { compareText } from '@roost/shared/text-order';
import type { FrontendRecord } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';

/** As in Kubernetes, an empty selector selects nothing. */
export function selects({ selector }: Frontend, { labels = {} }: Group): boolean {
  const wanted = Object.entries(selector);
  return wanted.length > 0 && wanted.every(([key, value]) => ownValue(labels, key) === value);
}

/** Without those that are only a name for an outside host. */
export function frontendsIn(state: State, namespace: string): FrontendRecord[] {
  const frontends = [...state.table('frontends').values()].filter(
    (each) => each.namespace === namespace && !each.externalName,
  );
  return frontends.sort((a, b) => compareText(a.name, b.name));
}
