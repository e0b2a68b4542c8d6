import type { WireDesiredUpdates, WirePlacement } from '@roost/shared/wire/job';
import type { VNode } from 'preact';
import { Badge } from '../parts/badge.tsx';
import { Diff } from './diff.tsx';
import type { Change } from './submit.ts';

const outcomes = { created: 'New', configured: 'Changes', unchanged: 'No change', pruned: 'Goes', deleted: 'Goes' };

/** What a plan says about one job or other resource. */
export function PlannedChange({ change }: { readonly change: Change }): VNode {
  const { Kind, Namespace, Name, Outcome, Job } = change;
  const plan = Job?.Plan;
  return (
    <div class="planned">
      <h3 class="row">
        {Kind} {Name} <Badge tone={Outcome === 'unchanged' ? 'idle' : 'busy'}>{outcomes[Outcome]}</Badge>
      </h3>
      {Job && (
        <p>
          Version {Job.Version}, in the namespace {Namespace}.
        </p>
      )}
      {plan && (
        <>
          <ul>
            {Object.entries(plan.Updates).map(([group, updates]) => (
              <li key={group}>
                <strong>{group}</strong>: {describeUpdates(updates)}
              </li>
            ))}
            {Object.entries(Job.FailedTGAllocs ?? {}).map(([group, { CoalescedFailures }]) => (
              <li key={`short ${group}`}>
                <Badge tone="warn">Cannot place</Badge> {CoalescedFailures + 1} of {group}
              </li>
            ))}
            {plan.Notes.map((note) => (
              <li key={`note ${note}`}>{note}</li>
            ))}
          </ul>
          <LeftOut placements={plan.LeftOut} />
          {Outcome === 'created' ? (
            <details>
              <summary>All of its settings</summary>
              <Diff diff={plan.Diff} />
            </details>
          ) : (
            <Diff diff={plan.Diff} />
          )}
        </>
      )}
    </div>
  );
}

function describeUpdates(updates: WireDesiredUpdates): string {
  const counts = [
    [updates.Canary, updates.Canary === 1 ? 'canary first' : 'canaries first'],
    [updates.Place, 'to start'],
    [updates.DestructiveUpdate, 'to replace'],
    [updates.InPlaceUpdate, 'to update in place'],
    [updates.Migrate, 'to move'],
    [updates.Stop, 'to stop'],
    [updates.Ignore, 'untouched for now'],
  ] as const;
  return counts.flatMap(([count, words]) => (count > 0 ? [`${count} ${words}`] : [])).join(', ') || 'nothing to do';
}

const maxNamed = 10;

/** By reason, since a thousand nodes may share one. */
function LeftOut({ placements }: { readonly placements: readonly WirePlacement[] }): VNode | null {
  const byReason = new Map<string, string[]>();
  for (const { TaskGroup, NodeName, Reason } of placements) {
    const reason = `for ${TaskGroup}: ${Reason}`;
    const names = byReason.get(reason) ?? [];
    names.push(NodeName);
    byReason.set(reason, names);
  }
  if (byReason.size === 0) return null;
  return (
    <>
      <h4>Nodes left out</h4>
      <ul>
        {[...byReason].map(([reason, names]) => (
          <li key={reason}>
            <strong>{names.slice(0, maxNamed).join(', ')}</strong>
            {names.length > maxNamed && ` and ${names.length - maxNamed} more`}, {reason}
          </li>
        ))}
      </ul>
    </>
  );
}
