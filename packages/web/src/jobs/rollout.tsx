import type { WireDiagnosis } from '@roost/shared/wire/common';
import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireJob, WireJobSummary, WirePlacement, WireVersionsResponse } from '@roost/shared/wire/job';
import { someOf } from '@roost/shared/words';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { useLive } from '../data/live.ts';
import { Ago, type Column, Countdown, Empty, Facts, Loaded, paths, Section, Table } from '../parts/index.ts';
import { Clocks } from './clocks.tsx';
import { jobRoute, useStanding } from './job-data.ts';
import { Picture } from './picture.tsx';
import { DeploymentStatus, isActive } from './status.tsx';
import { PromoteGroup, Revert, Steering } from './steering.tsx';
import { groupBy } from './tiles.ts';

/** The job's first tab: where it stands, why, and what can be done about it. */
export function Rollout({ job }: { readonly job: WireJob }): JSX.Element {
  const deployments = useStanding<WireDeployment[]>(job, '/deployments');
  const summary = useStanding<WireJobSummary>(job, '/summary').value;
  const placements = useStanding<WirePlacement[]>(job, '/placements');
  const deployment = deployments.value?.find(({ JobVersion }) => JobVersion === job.Version);
  const undone = deployments.value?.find(({ RevertJobVersion }) => RevertJobVersion === job.Version);
  const diagnosis = summary?.Diagnosis;
  const meta = Object.entries((job.Meta ?? {}) as Record<string, string>);
  return (
    <>
      {undone && (
        <div class="notice warn">
          <p>
            <strong>
              v{undone.JobVersion} was reverted, so v{job.Version} is v{undone.RevertedToVersion} again.
            </strong>{' '}
            {undone.Diagnosis.Summary}
          </p>
        </div>
      )}
      <Loaded live={deployments}>
        {() => (deployment || diagnosis) && <Headline job={job} deployment={deployment} diagnosis={diagnosis} />}
      </Loaded>
      <Loaded live={placements}>{(all) => <Groups job={job} deployment={deployment} placements={all} />}</Loaded>
      <Section title="Details">
        <Facts
          facts={[
            ['Name', job.Name !== job.ID && job.Name],
            ['Type', job.Type],
            ['Version', `v${job.Version}${job.Stable ? ', stable' : ''}`],
            ['Submitted', <Ago key="at" atMs={job.SubmitTime / 1e6} />],
            ['Next launch', summary?.NextLaunch && <Countdown untilMs={Date.parse(summary.NextLaunch)} />],
            ['Launched by', job.ParentID && <a href={paths.job(job.Namespace, job.ParentID)}>{job.ParentID}</a>],
            ['Namespace', job.Namespace],
            ['Datacenters', job.Datacenters.join(', ').replace(/^\*$/, 'all')],
            ['Pool', job.NodePool],
            ...meta.map(([key, value]) => [`meta.${key}`, value] as const),
          ]}
        />
      </Section>
    </>
  );
}

interface Props {
  readonly job: WireJob;
  readonly deployment: WireDeployment | undefined;
}

function Headline({ job, deployment, diagnosis }: Props & { diagnosis?: WireDiagnosis | null }): JSX.Element {
  const { value } = useLive<WireVersionsResponse>(jobRoute(job, '/versions'), ['Job'], { key: job.ID });
  const stable = value?.Versions.find(({ Stable, Version }) => Stable && Version < job.Version);
  const isSettled = !deployment || deployment.Status === 'successful';
  const said = isSettled ? (diagnosis ?? deployment?.Diagnosis) : deployment.Diagnosis;
  return (
    <section class="section card" aria-label="Rollout">
      <div class="heading">
        <h2>Rollout of v{job.Version}</h2>
        {deployment && <DeploymentStatus deployment={deployment} />}
        <div class="actions">
          {deployment && <Steering job={job} deployment={deployment} />}
          {stable && <Revert job={job} version={stable.Version} />}
        </div>
      </div>
      <div class="diagnosis">
        <p aria-live={said?.NeedsOperator ? 'polite' : 'off'}>{said?.Summary}</p>
        {said?.Hint && <p class="muted">{said.Hint}</p>}
      </div>
    </section>
  );
}

function Groups({ job, deployment, placements }: Props & { placements: readonly WirePlacement[] }): JSX.Element {
  // The same lists let a picture skip its work when only the deployment or the job has been read again.
  const { groups, reasons } = useMemo(() => {
    const tiled = placements.filter(({ State, AllocID }) => State !== 'left-out' || AllocID);
    const leftOut = placements.filter(({ State }) => State === 'left-out');
    return {
      groups: groupBy(tiled, ({ TaskGroup }) => TaskGroup),
      reasons: groupBy(leftOut, ({ TaskGroup, Reason }) => `${TaskGroup}\n${Reason}`),
    };
  }, [placements]);
  const progress = new Map(Object.entries(deployment && isActive(deployment) ? deployment.TaskGroups : {}));
  return (
    <>
      {groups.length === 0 && <Empty>{whyNoTiles(job, reasons.length > 0)}</Empty>}
      {groups.map(([name, own]) => (
        <Section
          key={name}
          title={`Group ${name}`}
          actions={deployment && <PromoteGroup deployment={deployment} name={name} />}
        >
          <Clocks placements={own} progress={progress.get(name)} />
          <Picture group={name} placements={own} version={job.Version} />
        </Section>
      ))}
      {reasons.length > 0 && (
        <Section title="Nodes left out">
          <Table columns={reasonColumns} rows={reasons} keyOf={([key]) => key} pageSize={20} />
        </Section>
      )}
    </>
  );
}

const reasonColumns: readonly Column<[string, [WirePlacement, ...WirePlacement[]]]>[] = [
  { label: 'Group', cell: ([, [first]]) => first.TaskGroup },
  { label: 'Why', cell: ([, [first]]) => first.Reason },
  { label: 'Nodes', cell: ([, alike]) => <NodeNames placements={alike} /> },
];

const mostNames = 5;

function NodeNames({ placements }: { readonly placements: readonly WirePlacement[] }): JSX.Element {
  const names = placements.map(({ NodeName }) => NodeName);
  if (names.length > mostNames) {
    return (
      <details>
        <summary>{someOf(names, mostNames)}</summary>
        {names.slice(mostNames).join(', ')}
      </details>
    );
  }
  return (
    <div class="row">
      {placements.map(({ NodeID, NodeName }) => (
        <a key={NodeID} href={paths.node(NodeID)}>
          {NodeName}
        </a>
      ))}
    </div>
  );
}

function whyNoTiles(job: WireJob, hasLeftOut: boolean): string {
  if (job.Stop) return 'This job is stopped. To start it, run its file again.';
  if (job.Periodic || job.ParameterizedJob) return 'Each launch of this job is a job of its own. Find them under Jobs.';
  if (hasLeftOut) return 'No node can run this job. Change the job or the nodes, going by the reasons below.';
  return 'Nothing of this job is running. Its past runs are under Allocations.';
}
