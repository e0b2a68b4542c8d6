import { sleep, systemClock } from '@roost/shared/clock';
import type { WireDeployment, WireDeploymentGroup } from '@roost/shared/wire/deployment';
import type { WirePlacement } from '@roost/shared/wire/job';
import type { Api, Route } from '../client/api.ts';
import { jobOf, jobRoute } from '../client/find.ts';
import { watch } from '../client/watch.ts';
import { exitCodes } from '../command.ts';
import { type FlagValues, toggle } from '../flags.ts';
import { print } from '../terminal/output.ts';
import { describeDiagnosis } from '../views/diagnosis.ts';
import { openProgress, type Progress } from './progress.ts';

export const followFlags = {
  detach: toggle('return at once, without following the deployment'),
  wait: toggle('keep following while the deployment waits for an operator'),
  verbose: toggle('show whole ids and every node'),
};
export type FollowFlags = FlagValues<typeof followFlags>;

export const followExitCodes =
  'Exit codes: 0 successful or nothing to do; 1 error, or the deployment failed or was cancelled; ' +
  '2 something could not be placed; 3 the deployment waits for an operator.';

/** Shows a deployment until it ends or needs an operator, then any revert of it. Returns the exit code. */
export async function followDeployment(api: Api, id: string, flags: FollowFlags): Promise<number> {
  const progress = await openProgress(flags.verbose ?? false);
  const deployment = await showUntilSettled(api, id, flags, progress).finally(() => progress.close());
  print(describeDiagnosis(deployment.Diagnosis));
  if (deployment.Status === 'successful') return exitCodes.ok;
  if (!hasEnded(deployment)) return lacksRoom(deployment) ? exitCodes.unplaced : exitCodes.needsOperator;
  const revert = await findRevert(api, deployment);
  if (revert) await followDeployment(api, revert.ID, flags);
  return exitCodes.failed;
}

async function showUntilSettled(api: Api, id: string, flags: FollowFlags, progress: Progress): Promise<WireDeployment> {
  const finished = new AbortController();
  const { signal } = finished;
  const onOutage = (): void => progress.note('Lost the server. The deployment is safe; trying again…');
  const deployments = watch<WireDeployment>(api, `/deployment/${id}`, { signal, onOutage });
  let deployment = (await deployments.next()).value;
  let placements: readonly WirePlacement[] = [];
  const placementsRoute: Route = jobRoute(jobOf(deployment), '/placements');
  const isSettled = (): boolean => hasEnded(deployment) || (!flags.wait && deployment.Diagnosis.NeedsOperator);
  const show = (): void => {
    const { Diagnosis } = deployment;
    progress.show({ deployment, placements, awaited: Diagnosis.NeedsOperator ? describeDiagnosis(Diagnosis) : [] });
  };

  const showNodes = async (): Promise<void> => {
    for await (const latest of watch<WirePlacement[]>(api, placementsRoute, { signal })) {
      // A newer version's nodes belong to the next deployment's story.
      if (latest.some(({ JobVersion }) => (JobVersion ?? 0) > deployment.JobVersion)) return;
      placements = latest;
      if (!isSettled()) show();
      // The list costs the server time in proportion to the cluster: 10,000 nodes are asked for every 2 s at most.
      await sleep(systemClock, placements.length / 5, signal);
    }
  };
  // The nodes only illustrate. Whatever goes wrong for them does for the deployment too, which decides.
  const showingNodes = showNodes().catch(() => {});
  try {
    while (!isSettled()) {
      show();
      deployment = (await deployments.next()).value;
    }
    // After a revert or a newer version, the nodes already tell the next deployment's story.
    const isSuperseded = deployment.Status === 'cancelled' || deployment.RevertJobVersion !== null;
    placements = isSuperseded ? [] : await api.get<WirePlacement[]>(placementsRoute).catch(() => placements);
    progress.show({ deployment, placements, awaited: [] });
    return deployment;
  } finally {
    finished.abort();
    await showingNodes;
  }
}

function hasEnded({ Status }: WireDeployment): boolean {
  return Status !== 'running' && Status !== 'paused';
}

/** Of a deployment that is stuck: with no pause, verdict or promotion to wait for, what it lacks is a node with room. */
function lacksRoom({ Status, TaskGroups }: WireDeployment): boolean {
  const awaitsOperator = (group: WireDeploymentGroup): boolean =>
    group.PlacedAllocs > group.HealthyAllocs + group.UnhealthyAllocs ||
    (!group.Promoted && group.DesiredCanaries > 0 && group.AvailableCanaries >= group.DesiredCanaries);
  return Status === 'running' && !Object.values(TaskGroups).some(awaitsOperator);
}

async function findRevert(api: Api, failed: WireDeployment): Promise<WireDeployment | undefined> {
  if (failed.RevertJobVersion === null) return undefined;
  const deployments = await api.get<WireDeployment[]>(jobRoute(jobOf(failed), '/deployments'));
  return deployments.findLast((deployment) => deployment.JobVersion === failed.RevertJobVersion);
}
