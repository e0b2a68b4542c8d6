import os from 'node:os';
import type { WireAllocationStub } from '@roost/shared/wire/allocation';
import type { WireDeployment } from '@roost/shared/wire/deployment';
import type { WireEvaluation } from '@roost/shared/wire/evaluation';
import type { WireJobStub, WireJobSummary, WireVersionsResponse } from '@roost/shared/wire/job';
import type { WireRaftConfiguration } from '@roost/shared/wire/operator';
import type { WirePoolProgress } from '@roost/shared/wire/pool';
import type { WireServiceList } from '@roost/shared/wire/service';
import type { WireVariableStub } from '@roost/shared/wire/variable';
import { shortId } from '@roost/shared/words';
import { connect, type Query } from '../client/api.ts';
import { serverNameOf } from '../client/peers.ts';
import { type Kind, kindOf, kinds, pluralOf } from '../resource-name.ts';
import type { PartialCall } from './read-call.ts';
import type { Candidate } from './suggest.ts';

export type Listed = keyof typeof sources;

/** For all that one Tab asks. Somebody is waiting at a prompt. */
const patienceMs = 1000;

/** Gives nothing when there is no server, or it refuses, or is slow. */
export async function findNames(listed: Listed, { args, flags }: PartialCall, prefix: string): Promise<Candidate[]> {
  const signal = AbortSignal.timeout(patienceMs);
  const get = async <T>(path: string, query: Query = {}): Promise<T> => {
    const api = await connect({ ...flags, caCert: flags.caCert?.replace(/^~(?=\/)/, os.homedir()), noColor: true });
    const namespace = flags.allNamespaces === 'true' ? { namespace: '*' } : {};
    return (await api.changed<T>({ path, query: { ...query, ...namespace } }, 0, signal)).value;
  };
  const found = await sources[listed]({ get, prefix, args, flags }).catch(() => []);
  // Such a name would be read as a flag.
  return found.filter(({ word }) => typeof word === 'string' && !word.startsWith('-'));
}

interface Asking extends Pick<PartialCall, 'args' | 'flags'> {
  get<T>(path: string, query?: Query): Promise<T>;
  readonly prefix: string;
}

type Source = (asking: Asking) => Promise<Candidate[]>;

const sources = {
  jobs,
  nodes: named('/nodes'),
  pools: named('/node/pools'),
  namespaces: named('/namespaces'),
  tokens: named('/acl/tokens'),
  volumes: named('/volumes'),
  webhooks: named('/webhooks'),
  variables: variablesIn(''),
  resources,
  async allocations({ get, prefix }): Promise<Candidate[]> {
    const all = await get<WireAllocationStub[]>('/allocations', { prefix });
    return all.map((each) => byId(each.ID, prefix, `${each.JobID} on ${each.NodeName}, ${each.ClientStatus}`));
  },
  async deployments(asking): Promise<Candidate[]> {
    const { get, prefix } = asking;
    // A job's name stands for its latest, so ids are only offered once one has been begun.
    const all = prefix ? await get<WireDeployment[]>('/deployments', { prefix }) : [];
    return [...(await jobs(asking)), ...all.map(({ ID, JobID, Status }) => byId(ID, prefix, `${JobID}, ${Status}`))];
  },
  async evaluations({ get, prefix }): Promise<Candidate[]> {
    return (await get<WireEvaluation[]>('/evaluations', { prefix })).map(({ ID, JobID }) => byId(ID, prefix, JobID));
  },
  async services({ get }): Promise<Candidate[]> {
    const all = await get<WireServiceList[]>('/services', { all: true });
    return all.flatMap(({ Services }) => Services.map(({ ServiceName }) => ({ word: ServiceName })));
  },
  async servers({ get }): Promise<Candidate[]> {
    const { Servers } = await get<WireRaftConfiguration>('/operator/raft/configuration', { stale: true });
    return Servers.map(({ Node }) => ({ word: serverNameOf(Node) }));
  },
  async groups({ get, args }): Promise<Candidate[]> {
    const { Summary } = await get<WireJobSummary>(`/job/${firstOf(args)}/summary`);
    return Object.keys(Summary).map((word) => ({ word }));
  },
  async versions({ get, args }): Promise<Candidate[]> {
    const { Versions } = await get<WireVersionsResponse>(`/job/${firstOf(args)}/versions`);
    return Versions.map(({ Version, Stable }) => ({ word: String(Version), note: Stable ? 'stable' : '' }));
  },
  async tasks({ get, args }): Promise<Candidate[]> {
    if (args.length === 0) return [];
    const ofJob = await get<WireAllocationStub[]>(`/job/${firstOf(args)}/allocations`);
    const all = ofJob.length > 0 ? ofJob : await get<WireAllocationStub[]>('/allocations', { prefix: args[0] });
    return all.flatMap(({ TaskStates }) => Object.keys(TaskStates ?? {}).map((word) => ({ word })));
  },
  async renderedConfigs({ get, args }): Promise<Candidate[]> {
    const { History } = await get<WirePoolProgress>(`/node/pool/${firstOf(args)}/progress`);
    return History.map(({ Name }) => ({ word: Name }));
  },
} satisfies Record<string, Source>;

async function jobs({ get, prefix }: Asking): Promise<Candidate[]> {
  const all = await get<WireJobStub[]>('/jobs', { prefix });
  return all.map(({ ID, Type, Status }) => ({ word: ID, note: `${Type}, ${Status}` }));
}

function named(path: string): Source {
  return async ({ get }) => (await get<{ Name: string }[]>(path)).map(({ Name }) => ({ word: Name }));
}

function variablesIn(folder: string): Source {
  return async ({ get, prefix }) => {
    const all = await get<WireVariableStub[]>('/vars', { prefix: folder + prefix });
    return all.map(({ Path }) => ({ word: Path.slice(folder.length) }));
  };
}

/** As short as the CLI prints it, unless more than that has been typed. */
function byId(id: string, prefix: string, note: string): Candidate {
  return { word: prefix.length > 8 ? id : shortId(id), note };
}

function firstOf([first = '']: readonly string[]): string {
  return encodeURIComponent(first);
}

/** The kinds that are not here are jobs. */
const sourcesByKind: Partial<Record<Kind, Source>> = {
  Pod: named('/pods'),
  Service: named('/frontends'),
  Ingress: named('/ingresses'),
  PersistentVolumeClaim: named('/claims'),
  ConfigMap: variablesIn('configmaps/'),
  Secret: variablesIn('secrets/'),
  Namespace: named('/namespaces'),
  Node: named('/nodes'),
  MachineConfigPool: named('/node/pools'),
  MachineConfig: named('/host-configs'),
};

/** kubectl's `KIND NAME` and `KIND/NAME`, or a job's bare name. */
async function resources(asking: Asking): Promise<Candidate[]> {
  const [, head, prefix = asking.prefix] = /^([^/]*)\/(.*)$/s.exec(asking.prefix) ?? [];
  const kind = kindOf(head ?? asking.args[0] ?? '');
  if (kind) {
    const found = await (sourcesByKind[kind] ?? jobs)({ ...asking, prefix });
    return found.map((each) => (head ? { ...each, word: `${head}/${each.word}` } : each));
  }
  const plurals = asking.args.length === 0 ? kinds.map((each) => ({ word: pluralOf(each) })) : [];
  return [...plurals, ...(await jobs(asking).catch(() => []))];
}
