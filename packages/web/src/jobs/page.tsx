import type { WireJob } from '@roost/shared/wire/job';
import type { FunctionComponent, JSX } from 'preact';
import { remove } from '../data/api.ts';
import { useLive } from '../data/live.ts';
import { may } from '../data/session.ts';
import { Action, Empty, Loaded, Page, paths, Tabs } from '../parts/index.ts';
import { Allocations, Deployments, Versions } from './history.tsx';
import { jobRoute, jobTopics } from './job-data.ts';
import { Rollout } from './rollout.tsx';
import { JobStatus } from './status.tsx';

interface Props {
  readonly namespace: string;
  readonly job: string;
  readonly tab?: string;
}

const views: readonly { tab?: string; label: string; View: FunctionComponent<{ job: WireJob }> }[] = [
  { label: 'Rollout', View: Rollout },
  { tab: 'deployments', label: 'Deployments', View: Deployments },
  { tab: 'versions', label: 'Versions', View: Versions },
  { tab: 'allocations', label: 'Allocations', View: Allocations },
];

export default function JobPage({ namespace, job: id, tab }: Props): JSX.Element {
  const live = useLive<WireJob>(jobRoute({ ID: id, Namespace: namespace }), jobTopics, { key: id });
  const view = views.find((each) => each.tab === (tab || undefined));
  const tabs = views.map((each) => ({ ...each, href: paths.job(namespace, id, each.tab), isCurrent: each === view }));
  return (
    <Page
      title={id}
      crumbs={[{ label: 'Jobs', href: paths.jobs() }]}
      status={live.value && <JobStatus job={live.value} />}
      actions={live.value && may('write', namespace) && <JobActions job={live.value} />}
    >
      <Loaded live={live}>
        {(job) => (
          <>
            <Tabs tabs={tabs} />
            {view ? <view.View job={job} /> : <Empty>A job has no such view. Choose one above.</Empty>}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function JobActions({ job }: { readonly job: WireJob }): JSX.Element {
  return (
    <>
      <a class="button" href={paths.edit(job.Namespace, job.ID)}>
        Edit
      </a>
      {!job.Stop && (
        <Action
          level="write"
          namespace={job.Namespace}
          label="Stop"
          tone="danger"
          confirm={`Stop every allocation of "${job.ID}"? The job and its versions are kept.`}
          run={() => remove(jobRoute(job))}
        />
      )}
    </>
  );
}
