import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@roost/shared/errors';
import { percentile } from './fleet.ts';
import { childrenOf, counterOf } from './proc.ts';
import { type Server, ServerProcesses } from './server-processes.ts';

const rounds = Number(process.env.ROUNDS ?? 9);
const idleSeconds = 20;
/** etcd flushes a write's last pages a little later. */
const settleMs = 5000;

export async function benchmarkFailover(): Promise<void> {
  const cluster = await ServerProcesses.build();
  try {
    const first = await cluster.start('one');
    await sleep(settleMs);
    console.log(`  RssAnon of a lone server: ${memoryOf(first)}`);
    await Promise.all([cluster.start('two'), cluster.start('three')]);
    await cluster.whenSteady();
    const standby = await cluster.start('standby');
    await measureIdle(cluster, standby);
    // It would take a stopped voter's place.
    await cluster.stop(standby, 'SIGTERM');
    await measureOutages(cluster, 'SIGKILL', "the leader's kill -9 (target 2000 ms)");
    await measureOutages(cluster, 'SIGTERM', "the leader's clean stop (target 500 ms)");
  } finally {
    await cluster.close();
  }
}

async function measureIdle(cluster: ServerProcesses, standby: Server): Promise<void> {
  const { leader, followers } = await cluster.whenSteady();
  await sleep(settleMs);
  const pids = [leader, ...followers, standby].flatMap(pidsOf);
  const writtenBytes = (): number => pids.reduce((sum, pid) => sum + counterOf(pid, 'io', 'write_bytes'), 0);
  const before = writtenBytes();
  await sleep(idleSeconds * 1000);
  console.log(
    `  written to disk by three idle voters and a standby in ${idleSeconds} s: ${writtenBytes() - before} bytes`,
  );
  console.log(`  RssAnon of an idle leader: ${memoryOf(leader)}`);
  console.log(`  RssAnon of an idle follower: ${followers.map(memoryOf).join(', and ')}`);
  console.log(`  RssAnon of an idle standby: ${memoryOf(standby)}`);
}

/** A client writes through a follower without a break. The outage is its longest wait between two successes. */
async function measureOutages(cluster: ServerProcesses, signal: NodeJS.Signals, what: string): Promise<void> {
  const outagesMs: number[] = [];
  const failures: string[] = [];
  for (let round = 0; round < rounds; round++) {
    const { leader, followers } = await cluster.whenSteady();
    const api = cluster.apiOf(followers[round % followers.length] ?? leader);
    const write = (): Promise<unknown> => api.put('/var/bench', { Path: 'bench', Items: { at: `${Date.now()}` } });
    await write();
    let isGone = false;
    const stopped = cluster.stop(leader, signal).then(() => {
      isGone = true;
    });
    let [lastMs, longestMs] = [performance.now(), 0];
    for (let successesSince = 0; successesSince < 2; ) {
      try {
        await write();
        [lastMs, longestMs] = [performance.now(), Math.max(longestMs, performance.now() - lastMs)];
        if (isGone) successesSince++;
      } catch (error) {
        if (performance.now() - lastMs > 60_000) throw error;
        failures.push(messageOf(error));
      }
    }
    outagesMs.push(longestMs);
    await stopped;
    await cluster.start(leader.name);
  }
  const [median, worst] = [50, 100].map((percent) => percentile(outagesMs, percent).toFixed(0));
  console.log(
    `  writes resume after ${what}: median ${median} ms, worst ${worst} ms of ${rounds}; ${failures.length} failed`,
  );
  for (const failure of new Set(failures)) console.log(`    ${failure}`);
}

function memoryOf(server: Server): string {
  const [own, etcd] = pidsOf(server).map((pid) => (counterOf(pid, 'status', 'RssAnon') / 1024).toFixed(0));
  return etcd ? `${own} MiB + ${etcd} MiB for etcd` : `${own} MiB`;
}

/** Its own, and then its etcd's if it runs one. */
function pidsOf({ child: { pid = 0 } }: Server): number[] {
  return [pid, ...childrenOf(pid)];
}
