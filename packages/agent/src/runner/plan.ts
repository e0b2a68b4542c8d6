import path from 'node:path';
import type { Assignment } from '@roost/shared/allocation';
import { consentsNeededBy, describeMissingConsent, isGranted } from '@roost/shared/consent';
import { ownValue } from '@roost/shared/data';
import type { DriverConfig } from '@roost/shared/driver-config';
import { RoostError } from '@roost/shared/errors';
import { isBatch, type RestartPolicy, type Task } from '@roost/shared/job';
import type { Probe, Service } from '@roost/shared/service';
import type { CarriedFile } from '@roost/shared/task-files';
import type { Launch } from '../drivers/driver.ts';
import { groupEnvironment, type Placement, taskEnvironment, withTemplateEnv } from './environment.ts';
import { type FilesPlan, hasLateFiles, planFiles, planMounts } from './files-plan.ts';
import type { Folders, Payload } from './folders.ts';
import { expandReferences, interpolate, interpolateAll, type Lookup } from './interpolate.ts';
import { withVolumePaths } from './process-volumes.ts';
import { planVariableFiles, type VariableFilesPlan } from './variable-files-plan.ts';

/** An assignment as it applies to this node, with every runtime name replaced by its value. */
export interface AllocationPlan {
  readonly assignment: Assignment;
  readonly hostAddress: string;
  readonly tasks: ReadonlyMap<string, TaskPlan>;
  readonly services: readonly Service[];
}

export interface TaskPlan extends Pick<Task, 'lifecycle' | 'isLeader' | 'shutdownDelayMs'> {
  readonly launch: Omit<Launch, 'fetched'>;
  readonly restart: RestartPolicy;
  /** Between leaving the catalog and the kill signal, when it is restarted in place. */
  readonly restartDelayMs: number;
  /** Exit code 0 finishes it. */
  readonly isMeantToEnd: boolean;
  /** With no server to replace it, it is tried beyond its restart policy. */
  readonly retriesOffline: boolean;
  readonly services: readonly Service[];
  readonly probes: NonNullable<Task['probes']>;
  readonly payload: Payload | undefined;
  /** Absent for a task with no artifact, template, identity or linked volume. */
  readonly files?: FilesPlan;
  readonly carried?: readonly CarriedFile[];
  /** Apart from `files`, since a change to these must not disturb its templates. */
  readonly variableFiles?: VariableFilesPlan;
  /** Earlier tasks or a sticky disk may add to its folders after it is prepared. */
  readonly hasLateFiles?: boolean;
  /** To keep out of its events. */
  readonly variables: Assignment['variables'];
  /** Why it cannot be created or started yet. */
  readonly lack: string | undefined;
  readonly image: string | undefined;
  readonly pinnedDigest: string | undefined;
  readonly resolvesTag: boolean;
  /** Why this node will not run the task. */
  readonly refusal: string | undefined;
}

type Locator = Pick<Folders, 'locate'>;

export function planAllocation(given: Placement, folders: Locator): AllocationPlan {
  // The server knows the node's labels and pool, which the agent's own facts lack.
  const placement = { ...given, node: { ...given.node, ...given.assignment.node } };
  const { assignment, node } = placement;
  const { tasks, services } = assignment.group;
  const planOf = (plan: (task: Task) => TaskPlan, resolved: readonly Service[]): AllocationPlan => {
    const plans = tasks.map(plan);
    const groupConfigs = assignment.group.networkMode && plans.map(({ launch }) => launch.config);
    return {
      assignment,
      hostAddress: node.address,
      tasks: new Map(plans.map((each) => [each.launch.task, { ...each, launch: { ...each.launch, groupConfigs } }])),
      services: resolved,
    };
  };
  try {
    const { lookup } = groupEnvironment(placement);
    return planOf((task) => planTask(placement, task, folders), interpolateAll(services, lookup));
  } catch (error) {
    if (!(error instanceof RoostError)) throw error;
    return planOf((task) => ({ ...asWritten(placement, task, folders), refusal: `cannot run: ${error.message}` }), []);
  }
}

export function seatOf({ job, group, index }: Assignment): string {
  return JSON.stringify([job.namespace, job.id, group.name, index]);
}

function planTask(placement: Placement, task: Task, folders: Locator): TaskPlan {
  if (task.config.driver !== 'raw_exec' || !task.volumeMounts?.length) return resolveTask(placement, task, folders);
  const { lookup } = taskEnvironment(placement, task, folders.locate(placement.assignment.id, task.name));
  const { hostMounts: links } = planMounts(placement, task, lookup);
  return resolveTask(placement, links ? withVolumePaths(task, links) : task, folders, links);
}

function resolveTask(placement: Placement, task: Task, folders: Locator, links?: Launch['hostMounts']): TaskPlan {
  const { assignment, node } = placement;
  const written = asWritten(placement, task, folders);
  const base = taskEnvironment(placement, task, written.launch.folders);
  const { variables, lookup, lack } = withTemplateEnv(placement, task, base);
  const expand = (text: string): string => expandReferences(text, (name) => ownValue(variables, name));
  const { config, probes, user } = expandTask(task, lookup, expand);
  const variableFiles = task.variableFiles?.length ? planVariableFiles(task.variableFiles, assignment) : undefined;
  const image = config.driver === 'docker' ? config.image : undefined;
  // The scheduler saw the config as written, where "${meta.disk}:/data" does not look like a host path.
  const missing = consentsNeededBy(config).find((consent) => !isGranted(consent, node.consents));
  const { hostMounts, refusal: noMounts } = planMounts(placement, task, lookup);
  const refusal = missing ? describeMissingConsent(missing) : noMounts;
  const { dns, hostname } = assignment.group;
  const resolved = interpolateAll({ dns, hostname }, lookup);
  const hasFiles = task.artifacts?.length || task.templates?.length || task.identity || links;
  const files = hasFiles ? { ...planFiles(placement, task, base), links } : undefined;
  const secrets = [placement.templateEnvs?.get(task.name), files?.identity && { token: files.identity.token }];
  return {
    ...written,
    launch: { ...written.launch, ...resolved, user, config, env: variables, hostMounts },
    files,
    carried: task.files,
    variableFiles,
    hasLateFiles: hasLateFiles(assignment.group, task),
    variables: [...(assignment.variables ?? []), ...secrets.flatMap((items) => (items ? { path: '', items } : []))],
    services: interpolateAll(task.services, lookup),
    probes,
    payload: payloadOf(task, assignment),
    lack: lack ?? variableFiles?.lack,
    image,
    pinnedDigest: image && ownValue(assignment.digests, image),
    refusal: refusal && `cannot run on ${node.name}: ${refusal}`,
  };
}

function asWritten({ assignment, node }: Placement, task: Task, folders: Locator): TaskPlan {
  const { id, job, group, ports, resolvesTags } = assignment;
  const { name, config, resources, killSignal, killTimeoutMs, logs, restart, lifecycle, isLeader, shutdownDelayMs } =
    task;
  const isPoststop = lifecycle?.hook === 'poststop';
  const owner = {
    namespace: job.namespace,
    jobId: job.id,
    jobName: job.name,
    group: group.name,
    parentId: job.parentId,
  };
  const place = {
    owner,
    ports,
    sharedNetwork: group.networkMode,
    hostAddress: node.address,
    folders: folders.locate(id, name),
  };
  return {
    launch: { allocationId: id, task: name, config, env: {}, resources, killSignal, killTimeoutMs, logs, ...place },
    // The allocation is not final until its poststop tasks are, so they may not try for ever.
    restart: isPoststop ? { ...restart, mode: 'fail' } : restart,
    restartDelayMs: (group.shutdownDelayMs ?? 0) + (shutdownDelayMs ?? 0),
    isMeantToEnd: lifecycle ? isPoststop || !lifecycle.isSidecar : isBatch(job.type) || group.mayComplete === true,
    retriesOffline: !isPoststop && !isBatch(job.type),
    lifecycle: isPoststop ? { ...lifecycle, isSidecar: false } : lifecycle,
    isLeader,
    shutdownDelayMs,
    services: [],
    probes: task.probes ?? {},
    payload: undefined,
    variables: assignment.variables,
    lack: undefined,
    image: undefined,
    pinnedDigest: undefined,
    resolvesTag: resolvesTags,
    refusal: undefined,
  };
}

function payloadOf({ payloadFile }: Task, { job }: Assignment): Payload | undefined {
  if (!payloadFile || job.payloadBase64 === undefined) return undefined;
  const file = path.join('.', payloadFile);
  if (file === '.' || file.endsWith('/') || file.split('/')[0] === '..') {
    throw new RoostError(
      'invalid',
      `its dispatch_payload file "${payloadFile}" must be a file inside its local folder`,
    );
  }
  return { file, base64: job.payloadBase64 };
}

function expandTask(
  { expansion, config, probes = {}, user }: Task,
  lookup: Lookup,
  expand: (text: string) => string,
): Pick<Task, 'config' | 'user'> & Pick<TaskPlan, 'probes'> {
  if (expansion === 'none') return { config, probes, user };
  const resolved = interpolateAll({ user }, lookup);
  return expansion === 'references'
    ? { ...resolved, config: expandCommand(config, expand), probes: expandProbes(probes, expand) }
    : { ...resolved, config: interpolateConfig(config, lookup), probes: interpolateAll(probes, lookup) };
}

function expandCommand(written: DriverConfig, expand: (text: string) => string): DriverConfig {
  const args = written.args?.map(expand);
  if (written.driver === 'raw_exec') return { ...written, command: expand(written.command), args };
  const { command, entrypoint } = written;
  return { ...written, entrypoint: entrypoint?.map(expand), command: command && expand(command), args };
}

function expandProbes(probes: TaskPlan['probes'], expand: (text: string) => string): TaskPlan['probes'] {
  const expandOne = (probe: Probe | undefined): Probe | undefined => {
    if (probe?.check.type !== 'script') return probe;
    const { check } = probe;
    return { ...probe, check: { ...check, command: expand(check.command), args: check.args.map(expand) } };
  };
  const { readiness, liveness, startup } = probes;
  return { readiness: expandOne(readiness), liveness: expandOne(liveness), startup: expandOne(startup) };
}

function interpolateConfig(written: DriverConfig, lookup: Lookup): DriverConfig {
  const config = interpolateAll(written, lookup);
  if (config.driver !== 'docker' || !config.labels) return config;
  const labels = Object.entries(config.labels).map(([name, value]) => [interpolate(name, lookup), value]);
  return { ...config, labels: Object.fromEntries(labels) };
}
