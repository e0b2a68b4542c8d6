import { randomUUID } from 'node:crypto';
import { Cluster } from '@roost/control/cluster';
import { registerNode } from '@roost/control/commands/nodes';
import { recordReports } from '@roost/control/commands/reports';
import { isLive, isOccupying } from '@roost/control/state/lifecycle';
import type { Allocation } from '@roost/control/state/records';
import { MemoryStore } from '@roost/control/testing/memory-store';
import { nodeFacts } from '@roost/control/testing/samples';
import { readJobFile } from '@roost/jobspec/nomad/file/read-job-file';
import { jobFromNomad } from '@roost/jobspec/nomad/model/from-nomad';
import type { AllocationReport } from '@roost/shared/allocation';
import { systemClock } from '@roost/shared/clock';
import type { Job } from '@roost/shared/job';
import { createLogger } from '@roost/shared/log';

/** A real control plane with no disk and no sockets, whose agents' reports the benchmark sends itself. */
export async function openFleet(nodes: number, datacenters: number): Promise<Cluster> {
  const log = createLogger('bench', 'error');
  const cluster = await Cluster.open({ store: new MemoryStore(), clock: systemClock, log, newId: randomUUID });
  await cluster.execute((transaction) => {
    for (let index = 0; index < nodes; index++) {
      const facts = nodeFacts(`node-${index}`, { datacenter: `dc${index % datacenters}` });
      registerNode(transaction, randomUUID(), '', facts);
    }
  });
  return cluster;
}

export function parseJob(text: string): Job {
  return jobFromNomad(readJobFile({ file: 'bench.nomad.hcl', text }).job).job;
}

/** What a well-behaved agent would say next, if anything. */
function nextReport(allocation: Allocation): AllocationReport | undefined {
  const { id, report, intent, trial } = allocation;
  if (!isOccupying(allocation)) return undefined;
  if (!isLive(allocation)) return { ...report, id, phase: 'complete', isPassing: false };
  if (intent === 'prepare') return { ...report, id, phase: 'prepared' };
  if (report.phase !== 'running') return { ...report, id, phase: 'running', isPassing: true };
  return report.verdict?.trial === trial ? undefined : { ...report, id, verdict: { trial, isHealthy: true } };
}

/** Answers for every agent until none has more to say, or `limit` reports are sent. Gives what each took, in ms. */
export async function playAgents(cluster: Cluster, limit = Number.POSITIVE_INFINITY): Promise<number[]> {
  const queue = new Set(cluster.state.table('allocations').keys());
  const enqueue: Parameters<typeof cluster.on<'commit'>>[1] = (_, changes) => {
    for (const { table, key } of changes) if (table === 'allocations') queue.add(key);
  };
  cluster.on('commit', enqueue);
  const costsMs: number[] = [];
  for (const id of queue) {
    queue.delete(id);
    const allocation = cluster.state.table('allocations').get(id);
    const report = allocation && nextReport(allocation);
    if (!report) continue;
    costsMs.push(
      await timeMs(() => cluster.execute((transaction) => recordReports(transaction, allocation.nodeId, [report]))),
    );
    if (costsMs.length >= limit) break;
  }
  cluster.off('commit', enqueue);
  return costsMs;
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

export function percentile(values: readonly number[], percent: number): number {
  return (
    values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor((values.length * percent) / 100))] ??
    Number.NaN
  );
}
