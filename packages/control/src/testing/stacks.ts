import type { Dependency, Group, Job } from '@roost/shared/job';
import { type ServiceOptions, serviceJob } from './samples.ts';

export interface PartOptions extends ServiceOptions {
  /** Each anchor's volumes. */
  anchors?: Record<string, string[]>;
  after?: Record<string, Dependency['condition']>;
  isOptional?: boolean;
  config?: object;
}

/** A service job with several groups. */
export function stack(id: string, parts: Record<string, PartOptions>, job: Partial<Job> = {}): Job {
  const groups = Object.entries(parts).map(([name, part]): Group => {
    const { anchors, after, isOptional = false, config, image = `${name}:1`, group, ...options } = part;
    const ties = {
      name,
      anchors: anchors && Object.entries(anchors).map(([anchor, volumes]) => ({ name: anchor, volumes })),
      startsAfter:
        after && Object.entries(after).map(([other, condition]) => ({ group: other, condition, isOptional })),
    };
    const task = { config: { driver: 'docker', image, ...config } } as const;
    return serviceJob(id, { ...options, task, group: { ...ties, ...group } }).groups[0] as Group;
  });
  return serviceJob(id, { job: { ...job, groups } });
}
