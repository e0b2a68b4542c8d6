import type { WireJobSummary, WirePlacement } from '@roost/shared/wire/job';
import type { Api } from '../client/api.ts';
import { type JobName, jobArguments, jobRoute } from '../client/find.ts';
import { exitCodes } from '../command.ts';
import { print } from '../terminal/output.ts';
import { describeDiagnosis } from '../views/diagnosis.ts';
import { placementTable, withoutPassingReason } from '../views/placements.ts';

/** Says where a job stands right now, for requests that start no deployment to follow. Returns the exit code. */
export async function reportPlacement(api: Api, job: JobName, isVerbose = false): Promise<number> {
  const [summary, placements] = await Promise.all([
    api.get<WireJobSummary>(jobRoute(job, '/summary')),
    api.get<WirePlacement[]>(jobRoute(job, '/placements')),
  ]);
  const isShort = hasUnplaced(summary);
  const shown = placements.filter(({ State }) => isShort || isVerbose || State !== 'left-out');
  print([
    ...placementTable(shown.map(withoutPassingReason), isVerbose),
    ...(isShort ? describeDiagnosis(summary.Diagnosis) : [`See how it goes: roost job status ${jobArguments(job)}`]),
  ]);
  return isShort ? exitCodes.unplaced : exitCodes.ok;
}

export function hasUnplaced({ Summary }: WireJobSummary): boolean {
  return Object.values(Summary).some(({ Queued }) => Queued > 0);
}
