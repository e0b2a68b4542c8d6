import type { DockerConfig } from '@roost/shared/driver-config';
import type { Constraint, Group, RestartPolicy, UpdatePolicy } from '@roost/shared/job';
import { defaultReschedule, defaultUpdate } from '../nomad/model/defaults.ts';
import { quote } from '../quote.ts';
import type { Section } from './section.ts';
import { textIn } from './value.ts';

export interface Restarting extends Pick<Group, 'reschedule' | 'mayComplete'> {
  readonly restart: RestartPolicy;
}

/** As under Docker, a container that is given no policy stays down once it has ended. */
export function readRestarting(service: Section, mode: string): Restarting {
  const short = service.parsed('restart', 'no, always, unless-stopped or on-failure[:TIMES]', (text) => {
    return /^(no|false|always|unless-stopped|on-failure)(?::(\d{1,6}))?$/.exec(text) ?? undefined;
  });
  const deploy = service.child('deploy');
  const policy = deploy.child('restart_policy');
  const usual = mode === 'global' ? 'always' : mode === 'replicated-job' ? 'on-failure' : 'no';
  const stated = policy.oneOf('condition', ['none', 'on-failure', 'any']);
  const condition = deploy.take('restart_policy') ? (stated ?? 'any') : (short?.[1] ?? usual);
  const isNever = ['no', 'false', 'none'].includes(condition);
  const most = isNever ? 0 : policy.integer('max_attempts', 0) || Number(short?.[2]) || undefined;
  if (isNever) policy.ignore(['max_attempts'], 'it is never restarted');
  const delayMs = policy.durationMs('delay') || 1000;
  const timing = {
    intervalMs: policy.durationMs('window') || 86_400_000,
    delayMs,
    maxDelayMs: Math.max(delayMs, 60_000),
  };
  const reschedule =
    most === undefined
      ? { ...defaultReschedule('service'), delayMs: 5000, maxDelayMs: 60_000 }
      : { ...defaultReschedule('service'), isUnlimited: false };
  const restart: RestartPolicy = { ...timing, attempts: most ?? 100, mode: most === undefined ? 'delay' : 'fail' };
  if (mode === 'global') return { restart };
  const mayComplete = isNever || condition === 'on-failure' || mode === 'replicated-job' || undefined;
  return { restart, reschedule, mayComplete };
}

export interface Rollout {
  readonly count: number;
  readonly isGlobal: boolean;
  readonly healthcheck: DockerConfig['healthcheck'];
  /** What keeps two of its containers from running on a node at once. */
  readonly exclusive: string | undefined;
}

export function readUpdate(deploy: Section, { count, isGlobal, healthcheck = {}, exclusive }: Rollout): UpdatePolicy {
  const { startPeriodMs = 0, intervalMs = 30_000, timeoutMs = 30_000, retries = 3 } = healthcheck;
  const config = deploy.child('update_config');
  const [delayMs = 0, monitorMs = 0] = [config.durationMs('delay'), config.durationMs('monitor')];
  const minHealthyTimeMs = Math.max(delayMs, monitorMs) || 3000;
  // Docker must have had the time to call it unhealthy.
  const verdictMs = Math.min(startPeriodMs + (retries + 1) * (intervalMs + timeoutMs), 86_400_000);
  const healthyDeadlineMs = minHealthyTimeMs + Math.max(600_000, verdictMs);
  const action = config.oneOf('failure_action', ['pause', 'rollback', 'continue']);
  if (action === 'continue') config.ignore(['failure_action'], 'a rollout stops at a failure');
  config.ignore(['max_failure_ratio'], 'a rollout stops at its first failure');
  deploy.ignore(['rollback_config'], 'a rollback goes at the pace of an update');
  const update = {
    ...defaultUpdate('service'),
    minHealthyTimeMs,
    healthyDeadlineMs,
    progressDeadlineMs: healthyDeadlineMs + 600_000,
    autoRevert: action === 'rollback',
    // In Swarm 0 is all at once, which here would do without the health checks.
    maxParallel: (config.integer('parallelism', 0) ?? 1) || (isGlobal ? 10_000 : Math.max(1, count)),
  };
  if (!deploy.take('update_config')) return isGlobal ? update : { ...update, recreates: true };
  if (config.oneOf('order', ['stop-first', 'start-first']) !== 'start-first') return update;
  const obstacle = isGlobal ? 'a node runs one container of a global service' : exclusive;
  if (obstacle) {
    config.ignore(['order'], `${obstacle}, so the old container stops first`);
    return update;
  }
  const [maxSurge, maxUnavailable] = [update.maxParallel, 0].map((amount) => ({ amount, unit: 'count' }) as const);
  return { ...update, maxSurge, maxUnavailable, sharesVolumes: true };
}

export function readPlacement(deploy: Section, count: number): Constraint[] {
  const placement = deploy.child('placement');
  placement.ignore(['preferences'], 'a project runs on one node');
  if (count > (placement.integer('max_replicas_per_node', 0) || Infinity)) {
    placement.ignore(['max_replicas_per_node'], 'a project runs on one node');
  }
  return placement.items('constraints').flatMap((item): Constraint[] => {
    const [, name = '', operator, value = ''] = /^([\w./-]+) *(==|!=) *(\S.*)$/.exec(textIn(item)?.trim() ?? '') ?? [];
    const attribute = attributeFor(name, value);
    if (attribute) return [{ attribute: `\${${attribute}}`, operator: operator === '==' ? '=' : '!=', value }];
    const subject = `${placement.path}: ${quote(textIn(item) ?? '')}`;
    if (name === 'node.role') deploy.reading.notice(item.at, `${subject} has no effect: Roost's nodes have no roles.`);
    else deploy.reading.problem(item.at, `${subject} is not a constraint.`, 'Write it like node.labels.disk == ssd.');
    return [];
  });
}

function attributeFor(name: string, value: string): string | undefined {
  if (/^(node|engine)\.labels\../.test(name)) return name.replace(/^\w+\.labels/, 'meta');
  if (name === 'node.platform.arch') return /^(amd64|arm64|arm)$/.test(value) ? 'attr.cpu.arch' : 'attr.kernel.arch';
  if (name === 'node.platform.os') return 'attr.kernel.name';
  if (name === 'node.hostname') return 'node.unique.name';
  return name === 'node.id' ? 'node.unique.id' : undefined;
}
