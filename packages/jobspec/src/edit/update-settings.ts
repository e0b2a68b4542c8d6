import { isBatch, isSystem, type Job, type UpdatePolicy } from '@roost/shared/job';
import { writtenQuantity } from '@roost/shared/policies';
import type { ManifestEdit } from './manifest.ts';

export const defaultRevisionHistoryLimit = 10;

/** The edits that make a manifest spell out a job's update settings, defaults included. */
export function updateSettingsOf(job: Job): ManifestEdit[] {
  const update = job.groups[0]?.update;
  if (!update || isBatch(job.type)) return [];
  const { maxSurge, maxUnavailable } = limitsOf(update);
  const common: ManifestEdit[] = [
    [['spec', 'minReadySeconds'], update.minHealthyTimeMs / 1000 || undefined],
    [['spec', 'revisionHistoryLimit'], job.revisionHistoryLimit ?? defaultRevisionHistoryLimit],
  ];
  if (isSystem(job.type)) {
    return [...common, [['spec', 'updateStrategy'], { rollingUpdate: { maxUnavailable }, type: 'RollingUpdate' }]];
  }
  return [
    ...common,
    [['spec', 'progressDeadlineSeconds'], update.progressDeadlineMs / 1000 || undefined],
    ...(update.recreates
      ? ([[['spec', 'strategy'], { type: 'Recreate' }]] as const)
      : ([
          [['spec', 'strategy', 'rollingUpdate', 'maxSurge'], maxSurge],
          [['spec', 'strategy', 'rollingUpdate', 'maxUnavailable'], maxUnavailable],
          [['spec', 'strategy', 'type'], 'RollingUpdate'],
        ] as const)),
  ];
}

/** As a manifest writes them: 2, or "25%". */
export function limitsOf(update: UpdatePolicy): Record<'maxSurge' | 'maxUnavailable', number | string> {
  const { maxSurge, maxUnavailable, maxParallel } = update;
  return {
    maxSurge: maxSurge ? writtenQuantity(maxSurge) : 0,
    maxUnavailable: maxUnavailable ? writtenQuantity(maxUnavailable) : maxSurge ? 0 : maxParallel,
  };
}
