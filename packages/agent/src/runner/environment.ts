import { isIPv6 } from 'node:net';
import type { AssignedPort, Assignment } from '@roost/shared/allocation';
import { ownValue } from '@roost/shared/data';
import type { Task } from '@roost/shared/job';
import { type NodeFacts, nodeProperty } from '@roost/shared/node';
import { hostAndPort } from '@roost/shared/words';
import type { Launch } from '../drivers/driver.ts';
import { isWildcard } from '../health/addresses.ts';
import { applyEnvSources, type Entries } from './env-sources.ts';
import { interpolate, type Lookup } from './interpolate.ts';

export interface Placement {
  readonly assignment: Assignment;
  readonly node: NodeFacts & { readonly id: string };
  readonly searchPath: string | undefined;
  /** What each task's templates add to its environment. */
  readonly templateEnvs?: ReadonlyMap<string, Environment['variables'] | undefined>;
}

export interface Environment {
  readonly variables: Readonly<Record<string, string>>;
  /** Finds the variables and the node's properties. */
  readonly lookup: Lookup;
  /** A stored variable that the task needs and does not have. */
  readonly lack?: string;
}

/** They name folders that a plain container does not have, or would steer a Nomad client that runs in it. */
const notForPlain = /^NOMAD_((ALLOC|TASK|SECRETS)_DIR|UNIX_ADDR|NAMESPACE|REGION)$/;

/** What a group's own services can refer to. */
export function groupEnvironment(placement: Placement): Environment {
  const { job, group } = placement.assignment;
  return withMeta(placement, allocationEntries(placement), { ...job.meta, ...group.meta });
}

export function taskEnvironment(placement: Placement, task: Task, folders: Launch['folders']): Environment {
  const { job, group } = placement.assignment;
  const token = tokenOf(placement, task);
  const entries = [...allocationEntries(placement, task), ...taskEntries(task, folders, token)];
  const given = withMeta(placement, entries, { ...job.meta, ...group.meta, ...task.meta });
  const hostPath = task.config.driver === 'raw_exec' ? placement.searchPath : undefined;
  const inherited: Lookup = (name) => given.lookup(name) ?? (name === 'PATH' ? hostPath : undefined);
  const written = Object.entries(task.env);
  const own = task.expansion === 'none' ? written : interpolateEnv(written, inherited);
  const isPlain = task.config.driver === 'docker' && task.config.isPlain;
  const passed = Object.entries(given.variables).filter(([name]) => !(isPlain && notForPlain.test(name)));
  const base = environmentOf(placement, [...passed, ...own], given);
  const sourced = applyEnvSources(task.envSources ?? [], placement.assignment, base);
  const lack = task.identity && token === undefined ? 'is waiting for its token from the server' : sourced.lack;
  return { ...environmentOf(placement, sourced.entries, given), lack };
}

/** A variable may use the task's others, one level deep, so that no order matters and no cycle can form. */
function interpolateEnv(written: Entries, inherited: Lookup): Entries {
  const siblings = new Map(written.map(([name, value]) => [name, interpolate(value, inherited)]));
  return written.map(([name, value]) => {
    const lookup: Lookup = (other) => (other === name ? undefined : siblings.get(other)) ?? inherited(other);
    return [interpolate(name, inherited), interpolate(value, lookup)];
  });
}

/** As in Nomad, a template's variable wins over any other. */
export function withTemplateEnv(placement: Placement, task: Task, base: Environment): Environment {
  const added = placement.templateEnvs?.get(task.name);
  return { ...base, ...environmentOf(placement, Object.entries({ ...base.variables, ...added }), base) };
}

export function tokenOf({ assignment }: Placement, { name }: Task): string | undefined {
  return assignment.tokens?.find(({ task }) => task === name)?.token;
}

export function lookupIn(node: Placement['node'], variables: Environment['variables']): Lookup {
  const generated: Lookup = (name) => (name.startsWith('NOMAD_') ? ownValue(variables, variableName(name)) : undefined);
  return (name) => nodeProperty(node, name) ?? ownValue(variables, name) ?? generated(name);
}

/** What `outer` has can still be referred to, though it is not passed on. */
function environmentOf({ node }: Placement, entries: Entries, outer?: Environment): Environment {
  const variables = Object.fromEntries(entries);
  const lookup = lookupIn(node, variables);
  return { variables, lookup: (name) => lookup(name) ?? outer?.lookup(name) };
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

function allocationEntries({ assignment, node }: Placement, task?: Task): Entries {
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
  const portMap = (task?.config.driver === 'docker' && task.config.portMap) || [];
  const entriesOf = (port: AssignedPort): Entries => {
    const to = portMap.find(({ label }) => label === port.label)?.to ?? port.to;
    return portEntries({ ...port, to }, node.address, group.networkMode === 'bridge');
  };
  return [...Object.entries(fixed), ...ports.flatMap(entriesOf)];
}

function portEntries(port: AssignedPort, nodeAddress: string, isBridged: boolean): Entries {
  const { label, hostPort, to, address = nodeAddress } = port;
  const reachedAt = isWildcard(address) ? nodeAddress : address;
  const withPort = (host: string): string => hostAndPort(host, hostPort);
  const values = {
    IP: address,
    [isIPv6(address) ? 'IPv6' : 'IPv4']: address,
    HOST_IP: reachedAt,
    ADDR: withPort(address),
    HOST_ADDR: withPort(reachedAt),
    PORT: to || hostPort,
    ALLOC_PORT: to || hostPort,
    HOST_PORT: hostPort,
    // A shared network gets its address only as it starts. This one serves to listen on, and to reach a sibling task.
    ...(isBridged ? { ALLOC_INTERFACE: 'eth0', ALLOC_IP: '0.0.0.0', ALLOC_ADDR: `0.0.0.0:${to || hostPort}` } : {}),
  };
  // Nomad leaves a label's hyphen in some of these, so both spellings are set.
  return Object.entries(values).flatMap(([kind, value]) => {
    const name = `NOMAD_${kind}_${label}`;
    const keepsHyphen = ['ALLOC_PORT', 'HOST_ADDR', 'HOST_IP'].includes(kind);
    return [variableName(name), ...(keepsHyphen ? [name] : [])].map((each) => [each, String(value)] as const);
  });
}

function taskEntries(task: Task, folders: Launch['folders'], token: string | undefined): Entries {
  const isContainer = task.config.driver === 'docker';
  const secrets = isContainer ? '/secrets' : folders.secrets;
  const { memoryMaxMiB } = task.resources;
  return Object.entries({
    NOMAD_TASK_NAME: task.name,
    NOMAD_ALLOC_DIR: isContainer ? '/alloc' : folders.alloc,
    NOMAD_TASK_DIR: isContainer ? '/local' : folders.local,
    NOMAD_SECRETS_DIR: secrets,
    NOMAD_CPU_LIMIT: String(task.resources.cpuMhz),
    NOMAD_MEMORY_LIMIT: String(task.resources.memoryMiB),
    ...(memoryMaxMiB ? { NOMAD_MEMORY_MAX_LIMIT: String(memoryMaxMiB) } : {}),
    ...(task.identity ? { NOMAD_UNIX_ADDR: `unix://${secrets}/api.sock` } : {}),
    ...(task.identity?.isInEnv && token ? { NOMAD_TOKEN: token } : {}),
  });
}

/** The port "web-ui" gives NOMAD_PORT_web_ui, since a shell cannot name a variable with a dash. */
function variableName(name: string): string {
  return name.replace(/[^\w.]/g, '_');
}
