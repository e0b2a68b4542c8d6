import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireJobState } from '@roost/shared/wire/job';
import type { JSX } from 'preact';
import { useLocation } from 'preact-iso';
import { put } from '../data/api.ts';
import { Action, paths } from '../parts/index.ts';
import { jobRoute } from './job-data.ts';
import { awaitsPromotion, hasReadyCanaries, isActive, isPromotable } from './status.tsx';

interface Props {
  readonly job: WireJobState;
  readonly deployment: WireDeployment;
}

/** What can be done to a deployment as it stands. */
export function Steering({ job, deployment }: Props): JSX.Element | null {
  const access = { level: 'write', namespace: job.Namespace } as const;
  const { Status, JobVersion, RevertJobVersion, TaskGroups } = deployment;
  if (!isActive(deployment)) {
    const mayRetry = Status === 'failed' && !job.Stop && [JobVersion, RevertJobVersion].includes(job.Version);
    return mayRetry ? <Action {...access} label="Retry" run={() => steer(deployment, 'retry')} /> : null;
  }
  const groups = Object.values(TaskGroups);
  const Pause = Status === 'running';
  const then = groups.some(({ AutoRevert }) => AutoRevert)
    ? 'The job goes back to its latest stable version, if it has one.'
    : 'Nothing more moves to this version, and what has moved stays.';
  return (
    <>
      {groups.some(awaitsPromotion) && (
        <Action
          {...access}
          label="Promote"
          tone="primary"
          disabled={!isPromotable(deployment)}
          run={() => steer(deployment, 'promote', { All: true })}
        />
      )}
      <Action {...access} label={Pause ? 'Pause' : 'Resume'} run={() => steer(deployment, 'pause', { Pause })} />
      <Action
        {...access}
        key={deployment.ID}
        label="Fail"
        tone="danger"
        confirm={`Fail the deployment of v${JobVersion}? ${then}`}
        run={() => steer(deployment, 'fail')}
      />
    </>
  );
}

/** Only where there is a choice: with one group waiting, "Promote" does the same. */
export function PromoteGroup({ deployment, name }: Pick<Props, 'deployment'> & { name: string }): JSX.Element | null {
  const waiting = new Map(Object.entries(deployment.TaskGroups).filter(([, group]) => awaitsPromotion(group)));
  const group = waiting.get(name);
  if (!group || waiting.size < 2 || !isActive(deployment)) return null;
  return (
    <Action
      level="write"
      namespace={deployment.Namespace}
      label={`Promote ${name}`}
      disabled={!hasReadyCanaries(group)}
      run={() => steer(deployment, 'promote', { Groups: [name] })}
    />
  );
}

export function Revert({ job, version }: Pick<Props, 'job'> & { readonly version: number }): JSX.Element {
  const { route } = useLocation();
  const revert = async (): Promise<void> => {
    await put(jobRoute(job, '/revert'), { JobVersion: version, EnforcePriorVersion: job.Version });
    route(paths.job(job.Namespace, job.ID));
  };
  return (
    <Action
      key={`${version} ${job.Version}`}
      level="write"
      namespace={job.Namespace}
      label={`Revert to v${version}`}
      confirm={`Run v${version} of "${job.ID}" again, as a new version? It rolls out like any other change.`}
      run={revert}
    />
  );
}

function steer({ ID, Namespace }: WireDeployment, verb: string, body: object = {}): Promise<unknown> {
  return put(`/deployment/${verb}/${ID}?namespace=${encodeURIComponent(Namespace)}`, body);
}
