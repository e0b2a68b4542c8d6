import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireJobStub, WireJobSummary, WirePlacement } from '@roost/shared/wire/job';
import { formatTime } from '@roost/shared/words';
import { type Api, connect } from '../../client/api.ts';
import { findJob, jobRoute } from '../../client/find.ts';
import { readFlags } from '../../client/target.ts';
import { defineCommand } from '../../command.ts';
import { toggle } from '../../flags.ts';
import { fields, section, table } from '../../terminal/layout.ts';
import type { Line } from '../../terminal/output.ts';
import { allocationTable } from '../../views/allocations.ts';
import { describeDeployment } from '../../views/deployment.ts';
import { describeDiagnosis } from '../../views/diagnosis.ts';
import { jobTable, statusOf, typeOf } from '../../views/jobs.ts';
import { describeChildren, describeNextLaunch } from '../../views/pattern.ts';
import { placementTable } from '../../views/placements.ts';
import { show } from '../../views/show.ts';

export const command = defineCommand({
  summary: 'List jobs, or show where one stands on each node and why',
  args: '[job]',
  flags: { short: toggle('show only the basic facts'), allAllocs: toggle('list every allocation'), ...readFlags },
  examples: ['roost job status', 'roost job status dns'],
  async run(flags, word?: string): Promise<number> {
    const api = await connect(flags);
    if (word === undefined) {
      const jobs = await api.get<WireJobStub[]>('/jobs');
      return show(flags, jobs, () => jobTable(jobs));
    }
    const job = await findJob(api, word);
    const report = await reportOn(api, job);
    if (job.Periodic || job.ParameterizedJob) {
      const matches = await api.get<WireJobStub[]>({
        path: '/jobs',
        query: { namespace: job.Namespace, prefix: `${job.ID}/` },
      });
      const Children = matches.filter(({ ParentID }) => ParentID === job.ID);
      return show(flags, [{ ...report, Children }], () => [
        ...describeJob(job),
        ...(flags.short ? [] : describeChildren(report.Summary, Children, flags.verbose)),
      ]);
    }
    const diagnosis = describeDiagnosis(report.Summary.Diagnosis);
    // Nomad prints a list of one here.
    return show(flags, [report], () => [
      ...describeJob(job),
      ...(flags.short ? [] : describeReport(report, flags.verbose, flags.allAllocs)),
      ...(diagnosis.length > 0 ? ['', ...diagnosis] : []),
    ]);
  },
});

interface Report {
  readonly Summary: WireJobSummary;
  readonly Allocations: readonly WireAllocationStub[];
  readonly LatestDeployment: WireDeployment | null;
  readonly Evaluations: unknown;
  readonly Placements: readonly WirePlacement[];
}

async function reportOn(api: Api, job: WireJobStub): Promise<Report> {
  const [Summary, Allocations, LatestDeployment, Evaluations, Placements] = await Promise.all([
    api.get<WireJobSummary>(jobRoute(job, '/summary')),
    api.get<WireAllocationStub[]>(jobRoute(job, '/allocations')),
    api.get<WireDeployment | null>(jobRoute(job, '/deployment')),
    api.get(jobRoute(job, '/evaluations')),
    api.get<WirePlacement[]>(jobRoute(job, '/placements')),
  ]);
  return { Summary, Allocations, LatestDeployment, Evaluations, Placements };
}

function describeJob(job: WireJobStub): Line[] {
  return fields({
    ID: job.ID,
    Name: job.Name,
    Namespace: job.Namespace,
    Type: typeOf(job),
    Parent: job.ParentID,
    Version: `${job.Version}${job.Stable ? ' (stable)' : ''}`,
    'Submit Date': formatTime(job.SubmitTime / 1e6),
    Datacenters: job.Datacenters.join(', '),
    'Node Pool': job.NodePool,
    Status: statusOf(job),
    'Next Launch': job.Periodic && !job.ParameterizedJob ? describeNextLaunch(job.JobSummary) : undefined,
  });
}

function describeReport(report: Report, isVerbose = false, listsAll = false): Line[] {
  const counts = ['Queued', 'Starting', 'Running', 'Failed', 'Complete', 'Lost', 'Unknown'] as const;
  const groups = Object.entries(report.Summary.Summary).map(([name, group]) => [
    name,
    ...counts.map((each) => group[each]),
  ]);
  return [
    ...section('Summary', table(['Group', ...counts], groups)),
    ...section(
      'Latest Deployment',
      report.LatestDeployment ? describeDeployment(report.LatestDeployment, isVerbose) : [],
    ),
    ...section('Nodes', placementTable(report.Placements, isVerbose)),
    ...section('Allocations', allocationTable(report.Allocations, isVerbose, isVerbose || listsAll)),
  ];
}
