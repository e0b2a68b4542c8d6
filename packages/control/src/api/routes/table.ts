import type { Route } from '../route.ts';
import { allocationRoutes } from './allocations.ts';
import { applyRoutes } from './apply.ts';
import { clientRoutes } from './client.ts';
import { deploymentRoutes } from './deployments.ts';
import { evaluationRoutes } from './evaluations.ts';
import { eventRoutes } from './events.ts';
import { frontendRoutes } from './frontends.ts';
import { grantRoutes } from './grants.ts';
import { jobRoutes } from './jobs.ts';
import { launchRoutes } from './launches.ts';
import { logRoutes } from './logs.ts';
import { metricRoutes } from './metrics.ts';
import { namespaceRoutes } from './namespaces.ts';
import { nodeRoutes } from './nodes.ts';
import { operatorRoutes } from './operator.ts';
import { overviewRoutes } from './overview.ts';
import { poolRoutes } from './pools.ts';
import { rolloutRoutes } from './rollouts.ts';
import { schedulingRoutes } from './scheduling.ts';
import { searchRoutes } from './search.ts';
import { serviceRoutes } from './services.ts';
import { signInRoutes } from './sign-in.ts';
import { snapshotRoutes } from './snapshots.ts';
import { statusRoutes } from './status.ts';
import { submissionRoutes } from './submissions.ts';
import { systemRoutes } from './system.ts';
import { tokenRoutes } from './tokens.ts';
import { variableRoutes } from './variables.ts';
import { volumeRoutes } from './volumes.ts';
import { webhookRoutes } from './webhooks.ts';

export const routes: readonly Route[] = [
  ...namespaceRoutes,
  ...variableRoutes,
  ...tokenRoutes,
  ...signInRoutes,
  ...grantRoutes,
  ...frontendRoutes,
  ...serviceRoutes,
  ...applyRoutes,
  ...rolloutRoutes,
  ...launchRoutes,
  ...schedulingRoutes,
  ...jobRoutes,
  ...submissionRoutes,
  ...deploymentRoutes,
  ...allocationRoutes,
  ...logRoutes,
  ...clientRoutes,
  ...systemRoutes,
  ...evaluationRoutes,
  ...poolRoutes,
  ...nodeRoutes,
  ...searchRoutes,
  ...operatorRoutes,
  ...overviewRoutes,
  ...snapshotRoutes,
  ...statusRoutes,
  ...eventRoutes,
  ...metricRoutes,
  ...volumeRoutes,
  ...webhookRoutes,
];
