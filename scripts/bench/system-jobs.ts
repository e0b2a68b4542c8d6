import { submitJob } from '@roost/control/commands/jobs';
import { planJob } from '@roost/control/commands/plan';
import type { Job } from '@roost/shared/job';
import { openFleet, parseJob, percentile, playAgents, timeMs } from './fleet.ts';

const plans = 15;
const reports = 8000;

export async function benchmarkSystemJobs(): Promise<void> {
  await measurePlans(10_000);
  await measureReports(100);
  for (const nodes of [100, 10_000]) {
    const costsMs = await measureReports(nodes);
    const [median, worst] = [50, 99].map((percent) => (percentile(costsMs, percent) * 1000).toFixed(0));
    console.log(`  one report in mid-rollout, ${nodes} nodes: median ${median} µs, 99th percentile ${worst} µs`);
  }
}

async function measurePlans(nodes: number): Promise<void> {
  const cluster = await openFleet(nodes, 10);
  const measure = async (what: string, job: Job): Promise<void> => {
    const timesMs: number[] = [];
    for (let round = 0; round < plans; round++) {
      timesMs.push(await timeMs(() => cluster.preview((transaction) => planJob(transaction, { job }))));
    }
    console.log(
      `  plan ${what}, ${nodes} nodes: median ${percentile(timesMs, 50).toFixed(0)} ms, first ${timesMs[0]?.toFixed(0)} ms`,
    );
  };
  await measure('a new job', systemJob(0, 0));
  await cluster.execute((transaction) => submitJob(transaction, { job: systemJob(0, 0) }));
  await playAgents(cluster);
  await measure('an update with canaries', systemJob(1, 30));
  await cluster.close();
}

/** A small cluster goes through several rollouts to give as many reports as a large one does in part of one. */
async function measureReports(nodes: number): Promise<number[]> {
  const cluster = await openFleet(nodes, 10);
  await cluster.execute((transaction) => submitJob(transaction, { job: systemJob(0, 0) }));
  await playAgents(cluster);
  const costsMs: number[] = [];
  for (let version = 1; costsMs.length < reports; version++) {
    await cluster.execute((transaction) => submitJob(transaction, { job: systemJob(version, 0) }));
    costsMs.push(...(await playAgents(cluster, reports - costsMs.length)));
  }
  await cluster.close();
  return costsMs;
}

function systemJob(tag: number, canary: number): Job {
  return parseJob(`
    job "till" {
      type = "system"
      constraint {
        attribute = "\${attr.kernel.name}"
        value     = "linux"
      }
      update {
        max_parallel = 5
        canary       = ${canary}
      }
      group "till" {
        network {
          port "http" {}
        }
        task "till" {
          driver = "docker"
          config {
            image = "till:${tag}"
            ports = ["http"]
          }
        }
      }
    }`);
}
