import type { Route } from '../route.ts';
import { allocationRoutes } from './allocations.ts';
import { deploymentRoutes } from './deployments.ts';
import { evaluationRoutes } from './evaluations.ts';
import { jobRoutes } from './jobs.ts';
import { logRoutes } from './logs.ts';
import { nodeRoutes } from './nodes.ts';
import { searchRoutes } from './search.ts';
import { statusRoutes } from './status.ts';
import { submissionRoutes } from './submissions.ts';

export const routes: readonly Route[] = [
  ...jobRoutes,
  ...submissionRoutes,
  ...deploymentRoutes,
  ...allocationRoutes,
  ...logRoutes,
  ...evaluationRoutes,
  ...nodeRoutes,
  ...searchRoutes,
  ...statusRoutes,
];
