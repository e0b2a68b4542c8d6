import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireGroupSummary, WireJobStub } from '@roost/shared/wire/job';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { Ago, type Column, Command, Empty, Loaded, Page, paths, Table } from '../parts/index.ts';
import { jobTopics } from './job-data.ts';
import { DeploymentStatus, JobStatus } from './status.tsx';

export default function JobList(): JSX.Element {
  const [sought, seek] = useState('');
  const live = useLive<WireJobStub[]>('/jobs?namespace=*', jobTopics);
  const deployments = useLive<WireDeployment[]>('/deployments?namespace=*', ['Deployment']).value ?? [];
  const latest = new Map(deployments.toReversed().map((each) => [paths.job(each.Namespace, each.JobID), each]));
  const columns: Column<WireJobStub>[] = [
    { label: 'Job', cell: (job) => <a href={pathOf(job)}>{job.ID}</a> },
    { label: 'Namespace', cell: ({ Namespace }) => Namespace },
    { label: 'Type', cell: typeOf },
    { label: 'Status', cell: (job) => <JobStatus job={job} /> },
    { label: 'Allocations', cell: countsOf },
    { label: 'Version', cell: ({ Version }) => `v${Version}` },
    {
      label: 'Rollout',
      cell: (job) => {
        const deployment = latest.get(pathOf(job));
        return deployment?.JobVersion === job.Version && <DeploymentStatus deployment={deployment} />;
      },
    },
    { label: 'Submitted', cell: ({ SubmitTime }) => <Ago atMs={SubmitTime / 1e6} /> },
  ];
  const matches = ({ Namespace, ID }: WireJobStub): boolean =>
    `${Namespace}/${ID}`.toLowerCase().includes(sought.trim().toLowerCase());
  const actions = (
    <>
      <input
        type="search"
        aria-label="Find a job"
        placeholder="Find a job"
        value={sought}
        onInput={({ currentTarget }) => seek(currentTarget.value)}
      />
      {may('write') && (
        <a class="button primary" href={paths.run()}>
          Run a job
        </a>
      )}
    </>
  );
  return (
    <Page title="Jobs" actions={actions}>
      <Loaded live={live}>
        {(jobs) => (
          <Table
            columns={columns}
            rows={jobs.filter(matches)}
            keyOf={pathOf}
            empty={jobs.length > 0 ? <Empty>No job has that in its name. Try fewer letters.</Empty> : <NoJobs />}
          />
        )}
      </Loaded>
    </Page>
  );
}

function NoJobs(): JSX.Element {
  if (!may('write')) return <Empty>No jobs yet. Someone with a token that can deploy has to run the first.</Empty>;
  return (
    <Empty>
      <p>No jobs yet. Choose “Run a job”, or run a file from a shell:</p>
      <Command>roost job run FILE</Command>
    </Empty>
  );
}

function pathOf({ Namespace, ID }: WireJobStub): string {
  return paths.job(Namespace, ID);
}

function typeOf({ Type, Periodic, ParameterizedJob }: WireJobStub): string {
  return `${Type}${Periodic ? ', periodic' : ''}${ParameterizedJob ? ', parameterized' : ''}`;
}

const shownCounts: readonly (keyof WireGroupSummary)[] = ['Running', 'Starting', 'Queued', 'Unknown', 'Failed'];

function countsOf({ JobSummary }: WireJobStub): string {
  const counts = shownCounts.flatMap((name) => {
    const count = Object.values(JobSummary.Summary).reduce((sum, group) => sum + group[name], 0);
    return count > 0 ? [`${count} ${name.toLowerCase()}`] : [];
  });
  return counts.join(', ') || 'none running';
}
