import assert from 'node:assert';
import type { Group } from '@roost/shared/job';
import { ServiceIndex } from '../catalog/service-index.ts';
import { Rosters } from '../pools/roster.ts';
import { targetOf } from '../pools/target.ts';
import { type Applied, versionKeyOf } from './changes.ts';
import type { Allocation, Deployment, JobHead, JobVersion, Node, Records, Table } from './records.ts';

/** The cluster's records in memory, indexed so that each question costs the size of its answer. */
export class State {
  /** The index of the latest transaction. */
  index = 0;
  readonly rosters = new Rosters();
  readonly services = new ServiceIndex();
  readonly #awaitedNodeIds = new Set<string>();
  readonly #tables: { readonly [T in Table]: Map<string, Records[T]> } = {
    cluster: new Map(),
    nodes: new Map(),
    jobs: new Map(),
    versions: new Map(),
    allocations: new Map(),
    deployments: new Map(),
    evaluations: new Map(),
    settings: new Map(),
    launches: new Map(),
    namespaces: new Map(),
    variables: new Map(),
    frontends: new Map(),
    ingresses: new Map(),
    claims: new Map(),
    applySets: new Map(),
    servers: new Map(),
    autopilot: new Map(),
    webhooks: new Map(),
    pools: new Map(),
    poolCourses: new Map(),
    hostConfigs: new Map(),
    hostContents: new Map(),
    tokens: new Map(),
    signOuts: new Map(),
    grants: new Map(),
    anchors: new Map(),
  };
  /** Arrays, since a node has few allocations and a cluster has many nodes. */
  readonly #allocationsByNode = new Map<string, Allocation[]>();
  readonly #allocationsByJob = new Grouping<Allocation>((allocation) => allocation.jobKey);
  /** The table keeps the order of its writes, which is that of creation until a load or a rollback upsets it. */
  readonly #allocationOrder = { isByCreation: true, newestIndex: 0 };
  readonly #versionsByJob = new Grouping<JobVersion>((version) => version.jobKey);
  readonly #deploymentsByJob = new Grouping<Deployment>((deployment) => deployment.jobKey);

  table<T extends Table>(table: T): ReadonlyMap<string, Records[T]> {
    return this.#tables[table];
  }

  /** Every record, as the change that would make it. */
  entries(): Applied[] {
    return Object.entries(this.#tables).flatMap(([table, records]) =>
      [...records].map(([key, value]) => ({ table, key, value }) as Applied),
    );
  }

  node(id: string): Node | undefined {
    return this.#tables.nodes.get(id);
  }

  get awaitedNodeIds(): ReadonlySet<string> {
    return this.#awaitedNodeIds;
  }

  job(jobKey: string): JobHead | undefined {
    return this.#tables.jobs.get(jobKey);
  }

  version(jobKey: string, version: number): JobVersion | undefined {
    return this.#tables.versions.get(versionKeyOf(jobKey, version));
  }

  /** As the version that the allocation runs has it. */
  groupOf({ jobKey, jobVersion, group }: Allocation): Group | undefined {
    return this.version(jobKey, jobVersion)?.job.groups.find(({ name }) => name === group);
  }

  currentVersion(head: JobHead): JobVersion {
    const version = this.version(head.key, head.version);
    assert(version, 'a job keeps its current version');
    return version;
  }

  /** Newest first. */
  versionsOf(jobKey: string): JobVersion[] {
    return [...this.#versionsByJob.get(jobKey)].sort((a, b) => b.version - a.version);
  }

  latestStable(jobKey: string): JobVersion | undefined {
    return this.versionsOf(jobKey).find((version) => version.isStable);
  }

  /** Newest first. */
  deploymentsOf(jobKey: string): Deployment[] {
    const deployments = [...this.#deploymentsByJob.get(jobKey)];
    return deployments.sort((a, b) => b.createIndex - a.createIndex || b.jobVersion - a.jobVersion);
  }

  allocationsOldestFirst(): Allocation[] {
    const table = this.#tables.allocations;
    const all = [...table.values()];
    if (this.#allocationOrder.isByCreation) return all;
    all.sort((a, b) => a.createIndex - b.createIndex);
    table.clear();
    for (const allocation of all) table.set(allocation.id, allocation);
    this.#allocationOrder.isByCreation = true;
    return all;
  }

  allocationsOf(jobKey: string): Iterable<Allocation> {
    return this.#allocationsByJob.get(jobKey);
  }

  /** Copy it before changing any of them. */
  allocationsOn(nodeId: string): readonly Allocation[] {
    return this.#allocationsByNode.get(nodeId) ?? noAllocations;
  }

  allocationsWithin(jobKey: string, nodeIds: ReadonlySet<string> | 'all'): Allocation[] {
    if (nodeIds === 'all') return [...this.allocationsOf(jobKey)];
    return [...nodeIds].flatMap((id) => this.allocationsOn(id).filter((each) => each.jobKey === jobKey));
  }

  /** Only a transaction, or the loading of a store, calls this. */
  write(change: Applied): void {
    if (change.table === 'nodes') this.rosters.write(this.node(change.key), change.value);
    else if (change.table === 'poolCourses') this.rosters.aim(change.key, targetOf(change.value));

    const table: Map<string, unknown> = this.#tables[change.table];
    if (change.value) table.set(change.key, change.value);
    else table.delete(change.key);

    if (change.table === 'allocations') {
      if (change.value && !change.before) this.#noteCreation(change.value);
      this.#indexByNode(change.before, change.value);
      this.#allocationsByJob.write(change);
      this.services.write(change.key, change.before, change.value);
    } else if (change.table === 'versions') this.#versionsByJob.write(change);
    else if (change.table === 'deployments') this.#deploymentsByJob.write(change);
    else if (change.table === 'nodes') this.#awaitedNodeIds[change.value?.awaited ? 'add' : 'delete'](change.key);
  }

  #noteCreation({ createIndex }: Allocation): void {
    const order = this.#allocationOrder;
    if (createIndex < order.newestIndex) order.isByCreation = false;
    else order.newestIndex = createIndex;
  }

  #indexByNode(before: Allocation | undefined, after: Allocation | undefined): void {
    const nodeId = (after ?? before)?.nodeId ?? '';
    const onNode = this.#allocationsByNode.get(nodeId);
    if (!before) {
      if (after && onNode) onNode.push(after);
      else if (after) this.#allocationsByNode.set(nodeId, [after]);
    } else if (after) onNode?.splice(onNode.indexOf(before), 1, after);
    else if (onNode?.length === 1) this.#allocationsByNode.delete(nodeId);
    else onNode?.splice(onNode.indexOf(before), 1);
  }
}

const noAllocations: readonly Allocation[] = [];

/** Records by a property that never changes. */
class Grouping<Record> {
  readonly #groups = new Map<string, Map<string, Record>>();
  readonly #groupOf: (record: Record) => string;

  constructor(groupOf: (record: Record) => string) {
    this.#groupOf = groupOf;
  }

  get(name: string): Iterable<Record> {
    return this.#groups.get(name)?.values() ?? [];
  }

  write({ key, before, value }: { key: string; before: Record | undefined; value: Record | undefined }): void {
    const record = value ?? before;
    if (!record) return;
    const name = this.#groupOf(record);
    const group = this.#groups.get(name) ?? new Map<string, Record>();
    if (group.size === 0) this.#groups.set(name, group);
    if (value) group.set(key, value);
    else if (group.delete(key) && group.size === 0) this.#groups.delete(name);
  }
}
