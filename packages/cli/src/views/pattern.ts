import { formatDuration } from '@roost/shared/duration';
import type { WireJobStub, WireJobSummary } from '@roost/shared/wire/job';
import { formatTime } from '@roost/shared/words';
import { section, status, table } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';
import { mostRows } from './placements.ts';

export function describeNextLaunch({ NextLaunch }: WireJobSummary): string {
  if (NextLaunch === null) return 'none: it is stopped or disabled, or its schedule has no time left';
  const atMs = Date.parse(NextLaunch);
  return `${formatTime(atMs)} (in ${formatDuration(Math.max(0, atMs - Date.now()))})`;
}

/** The jobs that a periodic or parameterized job has launched, newest first. */
export function describeChildren(summary: WireJobSummary, children: readonly WireJobStub[], listsAll = false): Line[] {
  const { Pending, Running, Dead } = summary.Children;
  const sorted = children.toSorted((a, b) => b.CreateIndex - a.CreateIndex);
  const shown = listsAll ? sorted : sorted.slice(0, mostRows);
  const rows = shown.map((job) => [job.ID, status(job.Status), resultOf(job), formatTime(job.SubmitTime / 1e6)]);
  const hidden = sorted.length - shown.length;
  return [
    ...section('Children', table(['Pending', 'Running', 'Dead'], [[Pending, Running, Dead]])),
    ...section('Launched Jobs', rows.length > 0 ? table(['ID', 'Status', 'Allocations', 'Launched'], rows) : []),
    ...(hidden > 0 ? [`… and ${hidden} more; -verbose lists them all`] : []),
  ];
}

/** Such as "2 complete, 1 failed": a job is dead whether it succeeded or not. */
function resultOf({ JobSummary }: WireJobStub): string {
  const groups = Object.values(JobSummary.Summary);
  return (['Queued', 'Starting', 'Running', 'Complete', 'Failed', 'Lost', 'Unknown'] as const)
    .map((column) => ({ column, total: groups.reduce((sum, group) => sum + group[column], 0) }))
    .flatMap(({ column, total }) => (total > 0 ? [`${total} ${column.toLowerCase()}`] : []))
    .join(', ');
}
