import type { JsonObject } from '@roost/shared/data';
import type {
  Affinity,
  Constraint,
  DisconnectPolicy,
  MigratePolicy,
  ReschedulePolicy,
  RestartPolicy,
  Spread,
  UpdatePolicy,
} from '@roost/shared/job';
import { writtenQuantity } from '@roost/shared/policies';
import { withoutUndefined } from '../../optional.ts';
import { defaultStaggerNs } from './defaults.ts';
import { listOrNull, nanoseconds } from './nomad-values.ts';

export function updateToNomad(update: UpdatePolicy): JsonObject {
  const strategy = update.recreates ? 'recreate' : 'rolling';
  return withoutUndefined({
    Stagger: defaultStaggerNs,
    MaxParallel: update.maxParallel,
    Canary: update.canary,
    HealthCheck: update.healthCheck,
    MinHealthyTime: nanoseconds(update.minHealthyTimeMs),
    HealthyDeadline: nanoseconds(update.healthyDeadlineMs),
    ProgressDeadline: nanoseconds(update.progressDeadlineMs),
    AutoPromote: update.autoPromote,
    AutoRevert: update.autoRevert,
    NewNodes: update.newNodes,
    MaxSurge: update.maxSurge && writtenQuantity(update.maxSurge),
    MaxUnavailable: update.maxUnavailable && writtenQuantity(update.maxUnavailable),
    Strategy: update.recreates === undefined ? undefined : strategy,
    SharedVolumes: update.sharesVolumes,
  });
}

export function restartToNomad({ attempts, intervalMs, delayMs, mode, maxDelayMs }: RestartPolicy): JsonObject {
  return {
    Attempts: attempts,
    Interval: nanoseconds(intervalMs),
    Delay: nanoseconds(delayMs),
    Mode: mode,
    RenderTemplates: false,
    ...(maxDelayMs !== undefined && { MaxDelay: nanoseconds(maxDelayMs) }),
  };
}

export function rescheduleToNomad(policy: ReschedulePolicy): JsonObject {
  return {
    Attempts: policy.attempts,
    Interval: nanoseconds(policy.intervalMs),
    Delay: nanoseconds(policy.delayMs),
    DelayFunction: policy.delayFunction,
    MaxDelay: nanoseconds(policy.maxDelayMs),
    Unlimited: policy.isUnlimited,
  };
}

export function migrateToNomad(policy: MigratePolicy): JsonObject {
  return {
    MaxParallel: policy.maxParallel,
    HealthCheck: policy.healthCheck,
    MinHealthyTime: nanoseconds(policy.minHealthyTimeMs),
    HealthyDeadline: nanoseconds(policy.healthyDeadlineMs),
  };
}

export function disconnectToNomad({
  lostAfterMs,
  replaces,
  reconcile,
  stopOnAgentAfterMs,
}: DisconnectPolicy): JsonObject {
  return {
    LostAfter: nanoseconds(lostAfterMs),
    Replace: replaces,
    Reconcile: reconcile,
    StopOnClientAfter: stopOnAgentAfterMs === undefined ? null : nanoseconds(stopOnAgentAfterMs),
  };
}

export function constraintToNomad({ attribute, operator, value }: Constraint): JsonObject {
  return { LTarget: attribute, Operand: operator, RTarget: value };
}

export function affinityToNomad(affinity: Affinity): JsonObject {
  return { ...constraintToNomad(affinity), Weight: affinity.weight };
}

export function spreadToNomad({ attribute, weight, targets }: Spread): JsonObject {
  return {
    Attribute: attribute,
    Weight: weight,
    SpreadTarget: listOrNull(targets, ({ value, percent }) => ({ Value: value, Percent: percent })),
  };
}
