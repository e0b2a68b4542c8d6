import { isIPv6 } from 'node:net';
import type { AssignedPort, Assignment } from '@roost/shared/allocation';
import type { Task } from '@roost/shared/job';
import { type NodeFacts, nodeProperty } from '@roost/shared/node';
import type { Launch } from '../drivers/driver.ts';
import { applyEnvSources, type Entries } from './env-sources.ts';
import { interpolate, type Lookup } from './interpolate.ts';

export interface Placement {
  readonly assignment: Assignment;
  readonly node: NodeFacts & { readonly id: string };
  readonly searchPath: string | undefined;
}

export interface Environment {
  readonly variables: Readonly<Record<string, string>>;
  /** Finds the variables and the node's properties. */
  readonly lookup: Lookup;
  /** A stored variable that the task needs and does not have. */
  readonly lack?: string;
}

/** What a group's own services can refer to. */
export function groupEnvironment(placement: Placement): Environment {
  const { job, group } = placement.assignment;
  return withMeta(placement, allocationEntries(placement), { ...job.meta, ...group.meta });
}

export function taskEnvironment(placement: Placement, task: Task, folders: Launch['folders']): Environment {
  const { job, group } = placement.assignment;
  const entries = [...allocationEntries(placement), ...taskEntries(task, folders)];
  const given = withMeta(placement, entries, { ...job.meta, ...group.meta, ...task.meta });
  const hostPath = task.config.driver === 'raw_exec' ? placement.searchPath : undefined;
  const inherited: Lookup = (name) => given.lookup(name) ?? (name === 'PATH' ? hostPath : undefined);

  // A variable may use the task's others, one level deep, so that no order matters and no cycle can form.
  const written = Object.entries(task.env);
  const siblings = new Map(written.map(([name, value]) => [name, interpolate(value, inherited)]));
  const own = written.map(([name, value]): [string, string] => {
    const lookup: Lookup = (other) => (other === name ? undefined : siblings.get(other)) ?? inherited(other);
    return [interpolate(name, inherited), interpolate(value, lookup)];
  });
  const base = environmentOf(placement, [...Object.entries(given.variables), ...own]);
  const sourced = applyEnvSources(task.envSources ?? [], placement.assignment, base);
  return { ...environmentOf(placement, sourced.entries), lack: sourced.lack };
}

function environmentOf({ node }: Placement, entries: Entries): Environment {
  const variables = new Map(entries);
  const generated: Lookup = (name) => (name.startsWith('NOMAD_') ? variables.get(variableName(name)) : undefined);
  return {
    variables: Object.fromEntries(variables),
    lookup: (name) => nodeProperty(node, name) ?? variables.get(name) ?? generated(name),
  };
}

function withMeta(placement: Placement, entries: Entries, meta: Readonly<Record<string, string>>): Environment {
  const { lookup } = environmentOf(placement, entries);
  const resolved = Object.entries(meta).map(([key, value]): [string, string] => [
    variableName(`NOMAD_META_${interpolate(key, lookup)}`),
    interpolate(value, lookup),
  ]);
  const upperCase = resolved.map(([name, value]): [string, string] => [name.toUpperCase(), value]);
  return environmentOf(placement, [...entries, ...upperCase, ...resolved]);
}

function allocationEntries({ assignment, node }: Placement): Entries {
  const { id, job, group, index, ports } = assignment;
  const fixed = {
    NOMAD_ALLOC_ID: id,
    NOMAD_SHORT_ALLOC_ID: id.slice(0, 8),
    NOMAD_ALLOC_NAME: `${job.id}.${group.name}[${index}]`,
    NOMAD_ALLOC_INDEX: String(index),
    NOMAD_GROUP_NAME: group.name,
    NOMAD_JOB_ID: job.id,
    NOMAD_JOB_NAME: job.name,
    ...(job.parentId === undefined ? {} : { NOMAD_JOB_PARENT_ID: job.parentId }),
    NOMAD_NAMESPACE: job.namespace,
    NOMAD_DC: node.datacenter,
    NOMAD_REGION: 'global',
  };
  return [...Object.entries(fixed), ...ports.flatMap((port) => portEntries(port, node.address))];
}

function portEntries({ label, hostPort, to }: AssignedPort, address: string): Entries {
  const hostAndPort = `${isIPv6(address) ? `[${address}]` : address}:${hostPort}`;
  const values = {
    IP: address,
    [isIPv6(address) ? 'IPv6' : 'IPv4']: address,
    HOST_IP: address,
    ADDR: hostAndPort,
    HOST_ADDR: hostAndPort,
    PORT: to || hostPort,
    ALLOC_PORT: to || hostPort,
    HOST_PORT: hostPort,
  };
  return Object.entries(values).map(([kind, value]) => [variableName(`NOMAD_${kind}_${label}`), String(value)]);
}

function taskEntries(task: Task, folders: Launch['folders']): Entries {
  const isContainer = task.config.driver === 'docker';
  return Object.entries({
    NOMAD_TASK_NAME: task.name,
    NOMAD_ALLOC_DIR: isContainer ? '/alloc' : folders.alloc,
    NOMAD_TASK_DIR: isContainer ? '/local' : folders.local,
    NOMAD_SECRETS_DIR: isContainer ? '/secrets' : folders.secrets,
    NOMAD_CPU_LIMIT: String(task.resources.cpuMhz),
    NOMAD_MEMORY_LIMIT: String(task.resources.memoryMiB),
  });
}

/** The port "web-ui" gives NOMAD_PORT_web_ui, since a shell cannot name a variable with a dash. */
function variableName(name: string): string {
  return name.replace(/[^\w.]/g, '_');
}
