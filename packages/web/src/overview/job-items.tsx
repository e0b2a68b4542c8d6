import type { WireJobConcern } from '@roost/shared/wire/overview';
import type { JSX } from 'preact';
import { put } from '../data/api.ts';
import { jobRoute } from '../jobs/job-data.ts';
import { Action, paths, type Tone } from '../parts/index.ts';
import { type Item, LinkButton } from './items.tsx';

const looks: Readonly<Record<WireJobConcern['Kind'], readonly [Tone, string]>> = {
  promotable: ['warn', 'Awaits promotion'],
  paused: ['warn', 'Rollout paused'],
  failed: ['bad', 'Rollout failed'],
  reverted: ['warn', 'Rolled back'],
  'given-up': ['bad', 'Gave up'],
  stuck: ['bad', 'Stuck'],
  troubled: ['warn', 'Not fully running'],
  rolling: ['busy', 'Rolling out'],
};

export function jobItem(concern: WireJobConcern): Item {
  const { Namespace, JobID, Kind, Diagnosis, Deployment } = concern;
  const [tone, state] = looks[Kind];
  const isMoving = Deployment && ['promotable', 'paused', 'rolling'].includes(Kind);
  return {
    key: `job ${Namespace}/${JobID}`,
    tone,
    state,
    name: Namespace === 'default' ? JobID : `${Namespace}/${JobID}`,
    href: paths.job(Namespace, JobID),
    detail: `${Deployment ? `Version ${Deployment.JobVersion}: ` : ''}${Diagnosis.Summary}`,
    progress: isMoving
      ? { done: Deployment.HealthyAllocs, total: Deployment.DesiredTotal, word: 'healthy' }
      : undefined,
    actions: Kind !== 'rolling' && <JobActions concern={concern} />,
  };
}

function JobActions({ concern }: { readonly concern: WireJobConcern }): JSX.Element {
  const { Namespace, JobID, Kind, Deployment, Version, StableVersion } = concern;
  const rights = { level: 'write', namespace: Namespace } as const;
  const steer = (verb: string, body?: object) => (): Promise<unknown> =>
    put(`/deployment/${verb}/${Deployment?.ID}`, body);
  const job = { Namespace, ID: JobID };
  const revert = (): Promise<unknown> =>
    put(jobRoute(job, '/revert'), { JobVersion: StableVersion, EnforcePriorVersion: Version });
  if (Kind === 'promotable')
    return <Action {...rights} label="Promote" tone="primary" run={steer('promote', { All: true })} />;
  if (Kind === 'paused') return <Action {...rights} label="Resume" run={steer('pause', { Pause: false })} />;
  return (
    <>
      {Kind === 'failed' && StableVersion !== null && StableVersion !== Version && (
        <Action
          {...rights}
          label={`Revert to version ${StableVersion}`}
          confirm={`Roll out version ${StableVersion} of “${JobID}” again?`}
          run={revert}
        />
      )}
      {Kind === 'failed' && <Action {...rights} label="Retry" run={steer('retry')} />}
      {Kind === 'given-up' && (
        <Action
          {...rights}
          label="Restart"
          confirm={`Replace every allocation of “${JobID}”, in a rollout?`}
          run={() => put(jobRoute(job, '/restart'), {})}
        />
      )}
      <LinkButton href={paths.job(Namespace, JobID)} label="See why" />
    </>
  );
}
