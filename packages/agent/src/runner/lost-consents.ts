import type { Assignment } from '@roost/shared/allocation';
import { consentsNeededBy, describeMissingConsent, isGranted } from '@roost/shared/consent';
import type { Effects } from './context.ts';
import { planAllocation } from './plan.ts';

/** A sentence for each stored task that needs a consent which this start of the agent was not given. */
export function describeLostConsents(assignments: readonly Assignment[], effects: Effects): string[] {
  const node = effects.node();
  return assignments.flatMap((assignment) => {
    const { tasks } = planAllocation({ assignment, node, searchPath: effects.searchPath }, effects.folders);
    return [...tasks].flatMap(([name, { launch }]) =>
      consentsNeededBy(launch.config)
        .filter((consent) => !isGranted(consent, node.consents))
        .map(
          (consent) =>
            `Task "${name}" of job "${assignment.job.id}" will be stopped: ${describeMissingConsent(consent)}. Consents are not remembered between starts.`,
        ),
    );
  });
}
