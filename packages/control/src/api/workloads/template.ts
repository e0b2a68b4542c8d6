import { limitsOf } from '@roost/jobspec/edit/update-settings';
import { hideInJob } from '@roost/jobspec/hide-in-job';
import { formatDuration } from '@roost/shared/duration';
import type { EnvSource, Group, Job, Task, UpdatePolicy } from '@roost/shared/job';
import type { Probe } from '@roost/shared/service';
import type { WireContainer, WireTemplate } from '@roost/shared/wire/rollout';

export function wireTemplates(job: Job): WireTemplate[] {
  return job.groups.map((group) => {
    const { update } = group;
    const { maxSurge, maxUnavailable } = limitsOf(update);
    return {
      Name: group.name,
      Count: group.count,
      Labels: podLabelsOf(job, group),
      Strategy: strategyOf(update),
      MaxSurge: maxSurge,
      MaxUnavailable: maxUnavailable,
      Canary: update.canary,
      MinReadySeconds: update.minHealthyTimeMs / 1000,
      ProgressDeadlineSeconds: update.progressDeadlineMs / 1000,
      Ports: group.ports.map((port) => `${port.to ?? port.static ?? 'dynamic'} (${port.label})`),
      Containers: group.tasks.map((task) => wireContainer(task, job)),
    };
  });
}

/** A job file has no labels, so its meta stands in for them. */
export function podLabelsOf(job: Job, group: Group): WireTemplate['Labels'] {
  return group.labels ?? { ...job.meta, ...group.meta };
}

export function wireContainer(task: Task, { sensitive = [] }: Job): WireContainer {
  const hide = (text: string): string => hideInJob('', text, sensitive);
  const { config, lifecycle } = task;
  const isDocker = config.driver === 'docker';
  const entrypoint = isDocker ? (config.entrypoint ?? []) : [];
  return {
    Name: task.name,
    Image: isDocker ? config.image : '',
    Command: [...entrypoint, ...(config.command ? [config.command] : []), ...(config.args ?? [])].map(hide),
    IsHook: lifecycle !== undefined && !lifecycle.isSidecar,
    CPU: task.resources.cpuMhz,
    MemoryMB: task.resources.memoryMiB,
    Env: [
      ...Object.entries(task.env).map(([Name, Value]) => ({ Name, Value })),
      ...(task.envSources ?? []).flatMap(wireEnv),
    ],
    Probes: Object.entries(task.probes ?? {}).flatMap(([Name, probe]) =>
      probe ? [{ Name, Description: hide(describeProbe(probe)) }] : [],
    ),
  };
}

function strategyOf(update: UpdatePolicy): WireTemplate['Strategy'] {
  if (update.recreates) return 'Recreate';
  if (update.maxParallel === 0) return 'AllAtOnce';
  return update.canary > 0 ? 'Canary' : 'RollingUpdate';
}

function wireEnv(source: EnvSource): WireContainer['Env'] {
  switch (source.kind) {
    case 'value':
    case 'runtime':
      return [{ Name: source.name, Value: source.value }];
    case 'item':
      return [{ Name: source.name, Value: `<the key ${source.key} of ${source.path}>` }];
    case 'items':
      return [{ Name: `${source.prefix}*`, Value: `<every key of ${source.path}>` }];
    case 'frontends':
      return [];
  }
}

function describeProbe({ check, initialDelayMs, failureThreshold, successThreshold }: Probe): string {
  const action =
    check.type === 'script'
      ? `exec [${[check.command, ...check.args].join(' ')}]`
      : `${check.type} :${check.port}${check.type === 'http' ? check.path : ''}`;
  const [delay, timeout, period] = [initialDelayMs, check.timeoutMs, check.intervalMs].map(formatDuration);
  return `${action} delay=${delay} timeout=${timeout} period=${period} #success=${successThreshold} #failure=${failureThreshold}`;
}
