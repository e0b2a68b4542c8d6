import type { TaskUsage } from '@roost/shared/stream-answers';

/** A task's memory now, and the CPU time that it has used so far. */
export interface UsageSample extends Pick<TaskUsage, 'residentBytes' | 'cgroup'> {
  readonly userMs: number;
  readonly systemMs: number;
}
