import { portsOnNodesOf, type Route } from '@roost/shared/frontend';
import { partsOfJobKey } from '@roost/shared/job';
import { isSameData } from '@roost/shared/same-data';
import { compareText } from '@roost/shared/text-order';
import type { Applied } from '../state/changes.ts';
import type { Allocation } from '../state/records.ts';
import { type FrontendRecord, scopedKeyOf } from '../state/resource-records.ts';
import type { State } from '../state/state.ts';
import { type Endpoint, endpointsOf, type Instance, instanceOf, instancesIn } from './instances.ts';

interface Entry {
  readonly frontend: FrontendRecord;
  /** By allocation, and then in the order of the frontend's ports. */
  readonly endpoints: Map<string, readonly (Endpoint | undefined)[]>;
}

/** Every frontend's endpoints. A change to an allocation costs only the frontends of its namespace. */
export class RouteTable {
  readonly #state: State;
  /** By namespace, and then by name. */
  readonly #entries = new Map<string, Map<string, Entry>>();

  constructor(state: State) {
    this.#state = state;
    for (const frontend of state.table('frontends').values()) this.#noteFrontend(frontend);
  }

  /** Looks again at whatever these changes name. Says whether a route may have changed. */
  note(changes: readonly Applied[]): boolean {
    let hasChanged = false;
    for (const { table, key, before, value } of changes) {
      if (table === 'frontends') {
        const frontend = value ?? before;
        if (frontend) this.#noteFrontend(frontend);
        hasChanged = true;
      } else if (table === 'allocations') {
        const allocation = value ?? before;
        if (allocation && this.#noteAllocation(allocation)) hasChanged = true;
      } else if (table === 'nodes' && (before?.status !== value?.status || before?.address !== value?.address)) {
        for (const allocation of this.#state.allocationsOn(key))
          if (this.#noteAllocation(allocation)) hasChanged = true;
      }
    }
    return hasChanged;
  }

  /** In an order that depends only on their content. */
  routes(): Route[] {
    const entries = this.#allEntries().sort((a, b) => compareText(a.frontend.address, b.frontend.address));
    return entries.flatMap(({ frontend, endpoints }) =>
      frontend.ports.map((port, at) => ({
        address: frontend.address,
        protocol: port.protocol,
        port: port.port,
        ...(portsOnNodesOf(port).length > 0 && { nodePorts: portsOnNodesOf(port) }),
        endpoints: [...endpoints.values()]
          .flatMap((each) => each[at] ?? [])
          .map(({ address, port }) => ({ address, port }))
          .sort((a, b) => compareText(a.address, b.address) || a.port - b.port),
      })),
    );
  }

  /** The allocations that some route leads to. */
  allocationIds(): Set<string> {
    return new Set(this.#allEntries().flatMap(({ endpoints }) => [...endpoints.keys()]));
  }

  #allEntries(): Entry[] {
    return [...this.#entries.values()].flatMap((byName) => [...byName.values()]);
  }

  #noteFrontend({ namespace, name }: FrontendRecord): void {
    const byName = this.#entries.get(namespace) ?? new Map<string, Entry>();
    const frontend = this.#state.table('frontends').get(scopedKeyOf(namespace, name));
    if (frontend) {
      const entry: Entry = { frontend, endpoints: new Map() };
      for (const instance of instancesIn(this.#state, namespace)) update(entry, instance.allocation.id, instance);
      this.#entries.set(namespace, byName.set(name, entry));
    } else if (byName.delete(name) && byName.size === 0) this.#entries.delete(namespace);
  }

  #noteAllocation({ id, jobKey }: Allocation): boolean {
    const byName = this.#entries.get(partsOfJobKey(jobKey).namespace);
    if (!byName) return false;
    const allocation = this.#state.table('allocations').get(id);
    const instance = allocation && instanceOf(this.#state, allocation);
    return [...byName.values()].map((entry) => update(entry, id, instance)).includes(true);
  }
}

/** Says whether anything changed. */
function update({ frontend, endpoints }: Entry, allocationId: string, instance: Instance | undefined): boolean {
  const current = instance ? endpointsOf(frontend, instance) : [];
  if (!current.some(Boolean)) return endpoints.delete(allocationId);
  if (isSameData(endpoints.get(allocationId), current)) return false;
  endpoints.set(allocationId, current);
  return true;
}
