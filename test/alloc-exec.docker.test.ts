import { expect, test } from 'vitest';
import { whyNoEngine } from '../packages/agent/src/drivers/docker/testing/real-engine.ts';
import { localCluster } from './support/local-cluster.ts';
import { onTerminal, runningTask } from './support/running-task.ts';

const job = `job "box" {
  update {
    min_healthy_time = "200ms"
  }
  task "idle" {
    driver       = "docker"
    kill_timeout = "1s"
    config {
      image = "busybox:1.36"
      args  = ["sleep", "600"]
    }
  }
}`;

test.skipIf(await whyNoEngine())('a container runs commands, and is measured', { timeout: 300_000 }, async () => {
  const cluster = await localCluster();
  const DOCKER_HOST = process.env.DOCKER_HOST ?? 'unix:///var/run/docker.sock';
  Object.defineProperty(cluster, 'env', { value: { ...cluster.env, DOCKER_HOST } });
  await cluster.start(['pi']);
  const id = await runningTask(cluster, job);
  try {
    const piped = cluster.spawn(['alloc', 'exec', id, 'sh', '-c', 'cat; echo oops >&2; exit 7'], { input: 'hello' });
    expect(await piped.done).toMatchObject({ stdout: 'hello', stderr: 'oops\n', code: 7 });

    const script = 'trap "" INT HUP; while :; do stty size; usleep 200000; done';
    const shell = onTerminal(cluster, 'alloc', 'exec', id, 'sh', '-c', script);
    await expect.poll(() => shell.output, { timeout: 60_000 }).toContain('31 97');
    const { Tasks } = await cluster.api.get<any>(`/client/allocation/${id}/stats`);
    expect(Tasks.idle.ResourceUsage.MemoryStats.Usage).toBeGreaterThan(0);
    shell.type('~.');
    expect((await shell.done).code).toBe(129);
    // Only root may kill it from the host.
    if (process.getuid() !== 0) return;
    const processes = async () => (await cluster.cli('alloc', 'exec', id, 'ps')).stdout;
    await expect.poll(processes, { timeout: 60_000 }).toSatisfy((list) => /sleep 600/.test(list) && !/stty/.test(list));
  } finally {
    await cluster.cli('job', 'stop', '-purge', '-yes', 'box');
    await expect.poll(() => cluster.api.get('/allocations'), { timeout: 60_000 }).toEqual([]);
  }
});
