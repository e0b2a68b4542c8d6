import { submitJob } from '@roost/control/commands/jobs';
import { openFleet, parseJob, percentile, timeMs } from './fleet.ts';

const rounds = 5;

export async function benchmarkServices(): Promise<void> {
  for (const attribute of ['node.datacenter', 'node.unique.id']) {
    for (const nodes of [100, 1000, 10_000]) {
      const timesMs: number[] = [];
      for (let round = 0; round < rounds; round++) timesMs.push(await place(nodes * 10, nodes, attribute));
      const figures = `median ${percentile(timesMs, 50).toFixed(0)} ms, slowest ${percentile(timesMs, 100).toFixed(0)} ms`;
      console.log(`  place ${nodes * 10} on ${nodes} nodes, spread by ${attribute}: ${figures}`);
    }
  }
}

async function place(count: number, nodes: number, attribute: string): Promise<number> {
  const cluster = await openFleet(nodes, 10);
  const parsed = parseJob(`
    job "web" {
      spread {
        attribute = "\${${attribute}}"
      }
      group "web" {
        network {
          port "http" {}
        }
        task "web" {
          driver = "docker"
          config {
            image = "web:1"
            ports = ["http"]
          }
          resources {
            cpu    = 100
            memory = 64
          }
        }
      }
    }`);
  // Set here, since the largest size is above what a job file may ask for.
  const job = { ...parsed, groups: parsed.groups.map((group) => ({ ...group, count })) };
  const tookMs = await timeMs(() => cluster.execute((transaction) => submitJob(transaction, { job })));
  const placed = cluster.state.table('allocations').size;
  if (placed !== count) throw new Error(`Only ${placed} of ${count} allocations were placed.`);
  await cluster.close();
  return tookMs;
}
