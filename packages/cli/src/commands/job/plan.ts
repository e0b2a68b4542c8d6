import { isComposeFile } from '@roost/jobspec/compose/recognise';
import { RoostError } from '@roost/shared/errors';
import type { WirePlanRequest, WirePlanResponse } from '@roost/shared/wire/job';
import { shellWord } from '@roost/shared/words';
import { connect } from '../../client/api.ts';
import { jobRoute } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { checkJob, jobFileFlags, loadJobFile, pullFlag, reportMissingGrants } from '../../job-file.ts';
import { nodeFlag, projectFlags } from '../../manifests/project-flags.ts';
import type { SubmitFlags } from '../../manifests/submit-manifests.ts';
import { type Input, isFolder, readInput } from '../../read-input.ts';
import { section } from '../../terminal/layout.ts';
import { print, styled } from '../../terminal/output.ts';
import { describeDiff } from '../../views/diff.ts';
import { placementTable } from '../../views/placements.ts';
import { describeUpdates } from '../../views/plan.ts';
import { describeShortfalls } from '../../views/shortfalls.ts';

export const command = defineCommand({
  summary: 'Show what a job file, a Compose file or a manifest would change',
  details: 'Exit codes: 0 no changes; 1 changes; 255 error.',
  args: '<file>',
  errorExitCode: 255,
  flags: {
    diff: toggle('show what differs from the running job; -diff=false leaves that out'),
    verbose: toggle('show every field of what is added or removed, and every node'),
    pull: pullFlag,
    node: nodeFlag,
    ...projectFlags,
    ...jobFileFlags,
    ...serverFlags,
  },
  examples: ['roost job plan dns.nomad.hcl', 'roost job plan compose.yaml'],
  async run(flags, path): Promise<number> {
    const input = (await isFolder(path)) ? undefined : await readInput(path);
    if (!input || isComposeFile(input.file, input.text) || /\.ya?ml$/i.test(path)) return planApply(path, input, flags);
    if ((flags.node ?? flags.envFile ?? flags.profile ?? flags.projectName ?? flags.projectDirectory) !== undefined) {
      throw new RoostError('invalid', `${input.file} is a job file, so the flags for Compose do not apply to it.`);
    }
    const file = await loadJobFile(path, flags, input);
    const job = await checkJob(file, flags);
    const request: WirePlanRequest = { Job: file.job, Diff: flags.diff ?? true, Pull: flags.pull };
    const plan = await (await connect(flags)).put<WirePlanResponse>(jobRoute(job, '/plan'), request);
    reportMissingGrants(plan);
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

/** The same as "roost apply -dry-run=server". Standard input can be read only once, so its text is passed on. */
async function planApply(
  path: string,
  input: Input | undefined,
  flags: SubmitFlags & { pull?: boolean },
): Promise<number> {
  if (flags.pull) throw new RoostError('invalid', '-pull is for job files.', { hint: 'Use: roost rollout restart' });
  const { loadManifests } = await import('../../manifests/load-manifests.ts');
  const { sendManifests } = await import('../../manifests/submit-manifests.ts');
  const settled = { ...flags, filename: [path], dryRun: 'server' } as const;
  const manifests = await loadManifests(settled, input && (async () => input));
  const { Results } = await sendManifests(manifests, { Plan: true }, settled);
  return Results.every(({ Outcome }) => Outcome === 'unchanged') ? 0 : 1;
}

function describeOutcome({ IsNewVersion, IsHeld, Version }: WirePlanResponse): string {
  if (IsHeld) return `Version ${Version} stays for now.`;
  return IsNewVersion ? `This would be version ${Version}.` : `No changes: version ${Version} stays.`;
}
