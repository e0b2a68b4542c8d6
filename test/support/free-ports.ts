import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** The first of a run of free loopback ports, below those that the kernel and the scheduler hand out. */
export async function freePorts(count: number): Promise<number> {
  for (;;) {
    const first = randomInt(10_000, 20_000 - count);
    const probes = Array.from({ length: count }, (_, at) => createServer().listen(first + at, '127.0.0.1'));
    const outcomes = await Promise.allSettled(probes.map((probe) => once(probe, 'listening')));
    await Promise.all(probes.map((probe) => new Promise((resolve) => probe.close(resolve))));
    if (outcomes.every(({ status }) => status === 'fulfilled')) return first;
  }
}
