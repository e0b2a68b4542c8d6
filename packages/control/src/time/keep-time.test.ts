import { randomUUID } from 'node:crypto';
import { createLogger } from '@roost/shared/log';
import { defaultPool, roleLabel } from '@roost/shared/pool';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { createToken, newTokenSecret } from '../access/tokens.ts';
import { Cluster } from '../cluster.ts';
import { startDrain } from '../commands/drains.ts';
import { submitJob } from '../commands/jobs.ts';
import { registerNode } from '../commands/nodes.ts';
import { recordReports } from '../commands/reports.ts';
import { putHostConfig, putPool } from '../pools/commands.ts';
import { recordIdentity } from '../security/identity.ts';
import { MemoryStore } from '../testing/memory-store.ts';
import { nodeFacts, serviceJob } from '../testing/samples.ts';
import { keepTime } from './keep-time.ts';
import { ServerClock } from './server-clock.ts';

const minuteMs = 60_000;
const today = Date.UTC(2027, 5, 1);
const years = (count: number) => count * 365 * 24 * 60 * minuteMs;

async function serverAt(atMs: number, store = new MemoryStore()) {
  const [host, log] = [new FakeClock(), createLogger('test', 'silent')];
  host.jump(atMs - host.nowMs());
  const clock = new ServerClock(host);
  const cluster = await Cluster.open({ store, clock, log, newId: randomUUID });
  keepTime(cluster, clock, log);
  await cluster.execute((transaction) => recordIdentity(transaction, { admin: 'a', agent: 'b', server: 'c' }));
  const allocations = () => [...cluster.state.table('allocations').values()];
  return { host, clock, cluster, store, allocations };
}

type Server = Awaited<ReturnType<typeof serverAt>>;

async function submit({ cluster }: Server, options: Parameters<typeof serviceJob>[1]) {
  await cluster.execute((transaction) => {
    registerNode(transaction, 'n', 'hash', nodeFacts('n'));
    submitJob(transaction, { job: serviceJob('web', options) });
  });
}

const report = { digests: {}, isPassing: true, tasks: [], checks: [] };

/** Each starts something that should happen ten minutes later, and says how to tell that it has. */
const timers = {
  async progress_deadline(server: Server) {
    await submit(server, { progressDeadlineMs: 10 * minuteMs });
    return ({ cluster }: Server) => cluster.state.deploymentsOf('default/web')[0]?.status === 'failed';
  },
  async "a drain's deadline"(server: Server) {
    await submit(server, { progressDeadlineMs: 0 });
    const { id } = server.allocations()[0];
    await server.cluster.execute((transaction) =>
      recordReports(transaction, 'n', [{ ...report, id, phase: 'prepared' }]),
    );
    await server.cluster.execute((transaction) => {
      recordReports(transaction, 'n', [{ ...report, id, phase: 'running', verdict: { trial: 0, isHealthy: true } }]);
      startDrain(transaction, 'n', { deadlineMs: 10 * minuteMs, ignoresSystemJobs: false, meta: {} });
    });
    return ({ allocations }: Server) => allocations()[0].intent === 'stop';
  },
  async "a pool's soak time"({ cluster }: Server) {
    const config = { name: 'motd', labels: { [roleLabel]: 'worker' }, files: [], units: [], reboot: 'always' } as const;
    await cluster.execute((transaction) => {
      registerNode(transaction, 'n', 'hash', nodeFacts('n', { consents: ['host_updates'] }));
      putPool(transaction, defaultPool('canary'));
      putPool(transaction, { ...defaultPool('default'), after: ['canary'], soakMs: 10 * minuteMs });
      putHostConfig(transaction, config);
    });
    return ({ cluster }: Server) => cluster.state.node('n')?.update !== undefined;
  },
  async 'a reschedule delay'(server: Server) {
    const reschedule = { isUnlimited: true, attempts: 0, intervalMs: 0, maxDelayMs: 0 };
    const group = { reschedule: { ...reschedule, delayMs: 10 * minuteMs, delayFunction: 'constant' as const } };
    await submit(server, { progressDeadlineMs: 0, group });
    const { id } = server.allocations()[0];
    await server.cluster.execute((transaction) =>
      recordReports(transaction, 'n', [{ ...report, id, phase: 'prepared' }]),
    );
    for (const phase of ['running', 'failed'] as const) {
      const verdict = { trial: 0, isHealthy: true };
      await server.cluster.execute((transaction) =>
        recordReports(transaction, 'n', [{ ...report, id, phase, verdict }]),
      );
    }
    return ({ allocations }: Server) => allocations().length === 2;
  },
};

const faults = {
  'leaps ahead': async (server: Server) => step(server, years(56)),
  'is set back': async (server: Server) => step(server, -years(1)),
  'is behind at the next start': async ({ store }: Server) => serverAt(today - years(1), store),
  'says 1970 at the next start': async ({ store }: Server) => serverAt(0, store),
  'says 1970 at the next start, and is then set': async ({ store }: Server) =>
    step(await serverAt(0, store), today + years(1)),
};

async function step(server: Server, stepMs: number) {
  server.host.jump(stepMs);
  await server.cluster.execute(({ world }) => world.revisit('default/web', 'all'));
  return server;
}

for (const [timer, begin] of Object.entries(timers)) {
  test.each(Object.entries(faults))(`${timer} keeps its length when the clock %s`, async (_, fault) => {
    const first = await serverAt(today);
    const hasHappened = await begin(first);
    const server = await fault(first);
    await server.host.advance(10 * minuteMs - 1000);
    await server.cluster.execute(({ world }) => world.revisit('default/web', 'all'));
    expect(hasHappened(server)).toBe(false);
    await server.host.advance(2000);
    expect(hasHappened(server)).toBe(true);
  });
}

test('a token that has expired is still past its time for a server that starts in 1970', async () => {
  const { host, cluster, store } = await serverAt(today);
  const order = { name: 'ci', role: 'admin', namespaces: ['*'], expiresAtMs: today + minuteMs } as const;
  await cluster.execute((transaction) => createToken(transaction, order, newTokenSecret()));
  await host.advance(minuteMs);
  const writes = store.writes;
  await host.advance(60 * minuteMs);
  expect([...cluster.state.table('tokens').values()]).toMatchObject([{ hasExpired: true }]);
  expect([(await serverAt(0, store)).clock.nowMs(), store.writes]).toEqual([order.expiresAtMs, writes]);
});
