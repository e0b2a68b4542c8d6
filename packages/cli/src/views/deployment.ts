import type { WireDeployment } from '@roost/shared/wire/deployment';
import { shortId } from '@roost/shared/words';
import { fields, status, table } from '../terminal/layout.ts';
import type { Line } from '../terminal/output.ts';
import { qualifiedName } from './job-name.ts';

export function describeDeployment(deployment: WireDeployment, isVerbose = false): Line[] {
  const facts = fields({
    ID: shortId(deployment.ID, isVerbose),
    'Job ID': deployment.JobID,
    'Job Version': deployment.JobVersion,
    Status: status(deployment.Status),
    Description: deployment.StatusDescription,
  });
  return [...facts, '', ...groupTable(deployment)];
}

function groupTable(deployment: WireDeployment): Line[] {
  const rows = Object.entries(deployment.TaskGroups).map(([name, group]) => [
    name,
    group.DesiredTotal,
    group.DesiredCanaries > 0 ? `${group.AvailableCanaries}/${group.DesiredCanaries}` : '-',
    group.DesiredCanaries > 0 ? String(group.Promoted) : '-',
    group.PlacedAllocs,
    group.HealthyAllocs,
    group.UnhealthyAllocs,
    group.RequireProgressBy?.replace(/\.\d+/, '') ?? '-',
  ]);
  return table(
    ['Group', 'Desired', 'Canaries', 'Promoted', 'Placed', 'Healthy', 'Unhealthy', 'Progress Deadline'],
    rows,
  );
}

export function deploymentTable(deployments: readonly WireDeployment[], isVerbose = false): Line[] {
  if (deployments.length === 0) return ['No deployments.'];
  const rows = deployments.map((each) => [
    shortId(each.ID, isVerbose),
    qualifiedName(each),
    each.JobVersion,
    status(each.Status),
    each.StatusDescription,
  ]);
  return table(['ID', 'Job ID', 'Job Version', 'Status', 'Description'], rows);
}
