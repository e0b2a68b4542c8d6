import type { NodeFacts } from '@roost/shared/node';
import { defaultPool, type HostConfig, type Pool, roleLabel } from '@roost/shared/pool';
import { callerOf } from '../../access/caller.ts';
import { wireProgress } from '../../api/wire/pool.ts';
import type { Node } from '../../state/records.ts';
import { SimulatedCluster } from '../../testing/simulated-cluster.ts';
import { putHostConfig, putPool } from '../commands.ts';
import { requirePool } from '../lookup.ts';
import { relabel } from '../membership.ts';

/** A simulated cluster whose agents allow host updates. */
export class PoolCluster extends SimulatedCluster {
  constructor(names: readonly string[], facts: Partial<NodeFacts> = {}) {
    super(Object.fromEntries(names.map((name) => [name, { consents: ['host_updates'], machineId: name, ...facts }])));
  }

  pool(name: string, settings: Partial<Pool> = {}) {
    this.do((transaction) => putPool(transaction, { ...defaultPool(name), ...settings }));
  }

  /** Selects the nodes that have its name for a label, and the workers' configs. */
  labelPool(name: string, nodes: readonly string[], settings: Partial<Pool> = {}) {
    const configSelector = {
      labels: {},
      expressions: [{ key: roleLabel, operator: 'In', values: ['worker', name] }],
    } as const;
    this.pool(name, { nodeSelector: { labels: { [name]: '' }, expressions: [] }, configSelector, ...settings });
    for (const node of nodes) this.label(node, { [name]: '' });
  }

  label(name: string, labels: Record<string, string | null>) {
    this.do((transaction) => transaction.apply(relabel(this.state, this.state.node(name) as Node, labels)));
  }

  /** Gives the workers a message of the day, with a reboot. */
  configure(motd: string, settings: Partial<HostConfig> = {}) {
    const files = [{ path: '/etc/motd', contentBase64: btoa(motd), mode: 0o644 }];
    const config = { name: 'motd', labels: { [roleLabel]: 'worker' }, files, units: [], reboot: 'always' } as const;
    this.do((transaction) => putHostConfig(transaction, { ...config, ...settings }));
  }

  progress(name = 'default') {
    const caller = callerOf({ kind: 'owner', isSession: false }, this);
    return wireProgress(
      { world: this.world, servers: this.servers, nowMs: this.nowMs, caller },
      requirePool(this.state, name),
    );
  }

  status(name = 'default') {
    return this.progress(name).Pool.Status;
  }

  notes(name = 'default') {
    return this.status(name)
      .Notes.map(({ Message, Hint }) => `${Message} ${Hint}`)
      .join('\n');
  }

  busy() {
    return [...this.state.rosters.busy].map(({ name }) => name).sort();
  }

  /** The nodes whose hosts really have this message of the day. */
  having(motd: string) {
    return [...this.agents].flatMap(([name, { host }]) => (host.files['/etc/motd'] === motd ? [name] : []));
  }

  finish(name = 'default') {
    this.until(() => this.state.rosters.of(name).unfinished.size === 0);
  }
}
