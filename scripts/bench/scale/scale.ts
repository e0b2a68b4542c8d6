import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WireNodeStub } from '@roost/shared/wire/node';
import { percentile, timeMs } from '../fleet.ts';
import { ServerProcesses } from '../server-processes.ts';
import { FleetRun } from './fleet-run.ts';
import { type BenchJob, jobsFor } from './jobs.ts';
import { type Timing, whileReading } from './reader.ts';
import { reads } from './reads.ts';
import { printRow, startTable, whole } from './table.ts';

/** A server that has just started calls no node down for 60 s, so only a longer watch proves anything. */
const watchMs = 65_000;
const idleMs = 30_000;

/** One real server with so many agents and ten times as many allocations. docs/scale.md has the method. */
export async function benchmarkScale(size = '5000'): Promise<void> {
  const nodes = Number(size);
  if (!(nodes > 0 && nodes % 5 === 0)) throw new Error(`"${size}" is no number of nodes. Give a multiple of 5.`);
  const servers = await ServerProcesses.build();
  let run: FleetRun | undefined;
  try {
    run = new FleetRun(servers, await servers.start('server'));
    await measure(run, nodes);
  } finally {
    run?.close();
    await servers.close();
  }
}

async function measure(run: FleetRun, nodes: number): Promise<void> {
  const { tally } = run;
  const jobs = jobsFor(nodes);
  const notes: string[] = [];
  const timings = new Map<string, Timing[]>();
  startTable(`${whole(nodes)} nodes`, 'Took, s', 'CPU, s', 'Reports', 'RssAnon, MiB', 'Peak RSS, MiB', 'Store, MiB');

  await phase(run, 'All join at once', () => run.join(nodes));
  await phase(run, `Start ${whole(nodes * 10)} allocations`, async () => {
    // One allocation for each node at a time.
    let assigned = 0;
    for (const job of jobs) {
      await run.submit(job, 0);
      assigned += job.count;
      if (assigned % nodes === 0) await run.whenDeployed([job], assigned);
    }
    await run.whenDeployed(jobs, assigned);
  });
  for (const job of jobs.filter(({ name }) => name === 'proxy' || name === 'web')) {
    timings.set(`${job.type} rollout`, await whileReading(run.errandAbout(job.name), () => rollOut(run, job)));
  }
  const list = async (): Promise<void> => {
    let bytes = 0;
    for await (const piece of await run.api.stream('/allocations')) bytes += piece.length;
    notes.push(`The unpaged list of all allocations is ${whole(bytes / 2 ** 20)} MiB.`);
  };
  timings.set('unpaged list', await whileReading(run.errandAbout('web'), () => phase(run, 'List all, unpaged', list)));
  notes.push(`Sockets lost before the kill: ${tally.lostSockets}.`);

  const before = { nodes: await run.api.get<WireNodeStub[]>('/nodes'), orders: tally.assigned + tally.stopped };
  await phase(run, '`kill -9`, until it listens', () => run.killAndStart());
  const startedAtMs = performance.now();
  await phase(run, 'Until all are back', () => run.whenAllConnected());
  await phase(run, 'Their reports, and rest', () => sleep(startedAtMs + watchMs - idleMs - performance.now()));
  await phase(run, 'Idle', () => sleep(idleMs));
  // A node that went down and came back is ready too, but its record has changed.
  const indexes = new Map(before.nodes.map(({ ID, ModifyIndex }) => [ID, ModifyIndex]));
  const after = await run.api.get<WireNodeStub[]>('/nodes');
  const intact = after.filter(({ ID, Status, ModifyIndex }) => Status === 'ready' && indexes.get(ID) === ModifyIndex);
  const orders = tally.assigned + tally.stopped - before.orders;
  notes.push(
    `After the restart: ${nodes - intact.length} nodes marked down or disconnected, ${orders} allocations placed or stopped.`,
  );

  printTimings(timings);
  console.log(`\n${notes.join('\n')}\nLoad average of the last 5 minutes: ${os.loadavg()[1]?.toFixed(1)}.`);
  if (intact.length < nodes || orders > 0) throw new Error('The restart disturbed the fleet.');
}

function rollOut(run: FleetRun, job: BenchJob): Promise<void> {
  return phase(run, `Roll out a ${job.type} job`, async () => {
    const assigned = run.tally.assigned + job.count;
    await run.submit(job, 1);
    await run.whenDeployed([job], assigned);
  });
}

async function phase(run: FleetRun, name: string, work: () => Promise<void>): Promise<void> {
  const [cpuSeconds, reports] = [run.cpuSeconds(), run.tally.reports];
  const tookMs = await timeMs(work);
  const times = [(tookMs / 1000).toFixed(1), (run.cpuSeconds() - cpuSeconds).toFixed(2)];
  printRow(
    name,
    ...times,
    run.tally.reports - reports,
    run.memoryMiB('RssAnon'),
    run.memoryMiB('VmHWM'),
    run.storeMiB(),
  );
}

function printTimings(timings: ReadonlyMap<string, readonly Timing[]>): void {
  startTable(
    'Reads in ms: median, 99th, worst',
    ...[...timings].map(([name, all]) => `${name}, ${whole(all.length)} reads`),
  );
  for (const read of [undefined, ...reads]) {
    const cells = [...timings.values()].map((all) => {
      const timesMs = all.filter(({ name }) => name === (read?.name ?? name)).map(({ tookMs }) => tookMs);
      return timesMs.length > 0 ? [50, 99, 100].map((percent) => whole(percentile(timesMs, percent))).join(' / ') : '';
    });
    printRow(read?.name ?? '**the whole mix**', ...cells);
  }
}
