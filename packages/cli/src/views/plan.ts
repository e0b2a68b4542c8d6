import type { WireDesiredUpdates } from '@roost/shared/wire/job';
import { counted } from '@roost/shared/words';

/** What a rollout does to one group's allocations. */
export function describeUpdates(updates: WireDesiredUpdates): string {
  const steps: readonly (readonly [number, string])[] = [
    [updates.Canary, `${counted(updates.Canary, 'canary', 'canaries')} first`],
    [updates.Place, `${updates.Place} to create`],
    [updates.DestructiveUpdate, `${updates.DestructiveUpdate} to replace${updates.Canary > 0 ? ' in all' : ''}`],
    [updates.InPlaceUpdate, `${updates.InPlaceUpdate} to update in place, with no restart`],
    [updates.Stop, `${updates.Stop} to stop`],
    [updates.Ignore, `${updates.Ignore} left alone`],
  ];
  return steps.flatMap(([amount, words]) => (amount > 0 ? [words] : [])).join(', ') || 'nothing to do';
}
