import { isSystem } from '@roost/shared/job';
import type { Target } from '../rollout/target.ts';
import type { Scheduler } from './scheduler.ts';
import { serviceScheduler } from './service/scheduler.ts';
import { systemScheduler } from './system/scheduler.ts';

export function schedulerOf({ version }: Pick<Target, 'version'>): Scheduler {
  return isSystem(version.job.type) ? systemScheduler : serviceScheduler;
}
