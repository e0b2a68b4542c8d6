import type { WireJobStub } from '@roost/shared/wire/job';
import { formatTime } from '@roost/shared/words';
import { status, table } from '../terminal/layout.ts';
import type { Line, Piece } from '../terminal/output.ts';

export function jobTable(jobs: readonly WireJobStub[]): Line[] {
  if (jobs.length === 0) return ['No jobs. Write an example: roost job init'];
  const rows = jobs.map((job) => [
    job.ID,
    job.Namespace,
    typeOf(job),
    job.Version,
    statusOf(job),
    formatTime(job.SubmitTime / 1e6),
  ]);
  return table(['ID', 'Namespace', 'Type', 'Version', 'Status', 'Submit Date'], rows);
}

export function typeOf({ Type, Periodic, ParameterizedJob }: WireJobStub): string {
  return `${Type}${Periodic ? '/periodic' : ''}${ParameterizedJob ? '/parameterized' : ''}`;
}

export function statusOf(job: WireJobStub): Piece {
  return job.Stop ? `${job.Status} (stopped)` : status(job.Status);
}
