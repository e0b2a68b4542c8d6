import type { WireDesiredUpdates, WirePlanRequest, WirePlanResponse } from '@roost/shared/wire/job';
import { counted, shellWord } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { checkJob, jobFileFlags, loadJobFile, pullFlag } from '../../job-file.ts';
import { section } from '../../terminal/layout.ts';
import { print, styled } from '../../terminal/output.ts';
import { describeDiff } from '../../views/diff.ts';
import { placementTable } from '../../views/placements.ts';
import { describeShortfalls } from '../../views/shortfalls.ts';

export const command = defineCommand({
  summary: 'Show what running a job file would change',
  details: 'Exit codes: 0 no changes; 1 changes; 255 error.',
  args: '<file>',
  errorExitCode: 255,
  flags: {
    diff: toggle('show what differs from the running job; -diff=false leaves that out'),
    verbose: toggle('show every field of what is added or removed, and every node'),
    pull: pullFlag,
    ...jobFileFlags,
    ...serverFlags,
  },
  examples: ['roost job plan dns.nomad.hcl'],
  async run(flags, path): Promise<number> {
    const file = await loadJobFile(path, flags);
    const job = await checkJob(file, flags);
    const request: WirePlanRequest = { Job: file.job, Diff: flags.diff ?? true, Pull: flags.pull };
    const plan = await (await connect(flags)).put<WirePlanResponse>(jobRoute(job, '/plan'), request);
    const groups = Object.entries(plan.Annotations.DesiredTGUpdates);
    const sameFlags = [
      ...(flags.pull ? ['-pull'] : []),
      ...(flags.json ? ['-json'] : []),
      ...(flags.namespace ? ['-namespace', flags.namespace] : []),
      ...(flags.varFile ?? []).flatMap((varFile) => ['-var-file', varFile]),
    ];
    const run = ['roost', 'job', 'run', '-check-index', String(plan.JobModifyIndex), ...sameFlags, path];
    print([
      ...(plan.Diff ? [...describeDiff(plan.Diff, flags.verbose), ''] : []),
      describeOutcome(plan),
      ...groups.map(([name, updates]) => `  Group ${JSON.stringify(name)}: ${describeUpdates(updates)}`),
      ...plan.Notes.map((note) => styled('yellow', note)),
      ...describeShortfalls(plan.FailedTGAllocs),
      ...section('Nodes left out', placementTable(plan.LeftOut, flags.verbose)),
      '',
      `Job Modify Index: ${plan.JobModifyIndex}`,
      // The values of -var may be secrets, so they are not repeated.
      `To run this only if nobody has changed the job since${flags.var ? ', add your -var flags to' : ''}:`,
      `  ${run.map(shellWord).join(' ')}`,
    ]);
    return plan.IsNewVersion || plan.IsHeld ? 1 : 0;
  },
});

function describeOutcome({ IsNewVersion, IsHeld, Version }: WirePlanResponse): string {
  if (IsHeld) return `Version ${Version} stays for now.`;
  return IsNewVersion ? `This would be version ${Version}.` : `No changes: version ${Version} stays.`;
}

function describeUpdates(updates: WireDesiredUpdates): string {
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
