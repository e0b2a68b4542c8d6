import { randomUUID } from 'node:crypto';
import type { Job, Periodic } from '@roost/shared/job';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { Cluster } from '../cluster.ts';
import { stopJob, submitJob } from '../commands/jobs.ts';
import { MemoryStore } from '../testing/memory-store.ts';
import { systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';
import { keptChildren } from './children.ts';
import { dispatchJob, forceLaunch } from './commands.ts';
import type { Dispatch } from './dispatch.ts';

const everyMinute = { isEnabled: true, crons: ['* * * * *'], timeZone: 'UTC', prohibitsOverlap: false };
const parameterized = { payload: 'optional', requiredMeta: ['size'], optionalMeta: ['__proto__'] } as const;

const pattern = (job: Partial<Job>) => systemJob('work', { job: { type: 'batch', ...job } });
const periodic = (changes: Partial<Periodic> = {}) => pattern({ periodic: { ...everyMinute, ...changes } });

/** Its clock starts at second 1000. It has no nodes, so a child stays pending until it is stopped. */
async function clusterWith(job: Job) {
  const clock = new FakeClock();
  clock.jump(1_000_000 - clock.nowMs());
  const parts = { store: new MemoryStore(), clock, log: createLogger('test', 'silent'), newId: randomUUID };
  let cluster = await Cluster.open(parts);
  const run = (job: Job) => cluster.execute((transaction) => submitJob(transaction, { job }));
  const children = () => [...cluster.state.table('jobs').keys()].slice(1).map((key) => key.replace('default/', ''));
  await run(job);
  return {
    clock,
    run,
    children,
    state: () => cluster.state,
    seconds: () => children().map((id) => Number(id.split('-').at(-1))),
    wait: (seconds: number) => clock.advance(seconds * 1000),
    async restartServer(downForMs = 0) {
      await cluster.close();
      clock.jump(downForMs);
      cluster = await Cluster.open(parts);
    },
    stop: (id: string) => cluster.execute((transaction) => stopJob(transaction, keyOf(id), { purges: false })),
    force: () => cluster.execute((transaction) => forceLaunch(transaction, keyOf('work'))),
    dispatch: (changes: Partial<Dispatch> = {}) =>
      cluster.execute((transaction) =>
        dispatchJob(transaction, keyOf('work'), { payload: Buffer.alloc(0), meta: { size: 's' }, ...changes }),
      ),
  };
}

test('each launch happens once, however often the server restarts', async () => {
  const cluster = await clusterWith(periodic());
  for (let second = 0; second < 150; second++) {
    await cluster.restartServer();
    await cluster.wait(1);
  }
  expect(cluster.children()).toEqual(['work/periodic-1020', 'work/periodic-1080', 'work/periodic-1140']);
});

test('one launch makes up for a long outage, and the schedule carries on', async () => {
  const cluster = await clusterWith(periodic());
  await cluster.restartServer(3_600_000);
  await cluster.wait(30);
  expect(cluster.seconds()).toEqual([4600, 4620]);
});

test('a clock that steps back repeats nothing, and one that was a year ahead does not silence the job', async () => {
  const cluster = await clusterWith(periodic());
  await cluster.wait(30);
  await cluster.restartServer(-120_000);
  await cluster.wait(180);
  expect(cluster.seconds()).toEqual([1020, 1080]);

  await cluster.restartServer(31_536_000_000);
  await cluster.wait(1);
  await cluster.restartServer(-31_536_000_000);
  await cluster.wait(60);
  expect(cluster.seconds()).toEqual([1020, 1080, 31_537_090, 1140]);
});

test('a clock that jumps forward is noticed within a minute', async () => {
  const cluster = await clusterWith(periodic({ crons: ['@daily'] }));
  cluster.clock.jump(86_400_000);
  await cluster.wait(60);
  expect(cluster.seconds()).toEqual([86_400]);
});

test('prohibit_overlap skips the launches that fall while a child has not finished', async () => {
  const cluster = await clusterWith(periodic({ prohibitsOverlap: true }));
  await cluster.wait(100);
  await cluster.stop('work/periodic-1020');
  await cluster.wait(50);
  expect(cluster.seconds()).toEqual([1020, 1140]);
});

test('a job owes nothing for the time in which it was disabled or stopped, but can be forced twice in a second', async () => {
  const cluster = await clusterWith(periodic({ isEnabled: false }));
  await cluster.wait(100);
  await cluster.force();
  await cluster.force();
  await cluster.run(periodic());
  await cluster.stop('work');
  await expect(cluster.force()).rejects.toThrow('it is stopped');
  await cluster.wait(60);
  await cluster.run(periodic());
  await cluster.wait(50);
  expect(cluster.seconds()).toEqual([1100, 1101, 1200]);
});

test('only the latest finished children are kept, and every unfinished one', async () => {
  const cluster = await clusterWith(periodic({ isEnabled: false }));
  const unfinished = (await cluster.force()).child.id;
  const finished = [];
  while (finished.length < keptChildren.periodic + 5) {
    await cluster.wait(1);
    finished.push((await cluster.force()).child.id);
    await cluster.stop(finished.at(-1));
  }
  await cluster.force();
  expect(cluster.children().slice(0, -1)).toEqual([unfinished, ...finished.slice(5)]);
  expect(cluster.state().table('versions').size).toBe(cluster.state().table('jobs').size);
});

test('a dispatch carries its payload and meta, and its token makes it happen once', async () => {
  const cluster = await clusterWith(pattern({ parameterized, meta: { size: 'default', team: 'a' } }));
  const meta = JSON.parse('{"size": "s", "__proto__": "x"}');
  const first = await cluster.dispatch({
    payload: Buffer.from([0, 255]),
    meta,
    idempotencyToken: 't',
    idPrefix: 'pic',
  });
  expect(first.child).toMatchObject({ parentId: 'work', payloadBase64: 'AP8=', parameterized: undefined });
  expect(JSON.stringify(first.child.meta)).toBe('{"size":"s","team":"a","__proto__":"x"}');
  await cluster.restartServer();
  expect(await cluster.dispatch({ idempotencyToken: 't' })).toMatchObject({
    isNew: false,
    child: { id: first.child.id },
  });
  expect(cluster.children()).toEqual([expect.stringMatching(/^work\/dispatch-pic-1000-\w{8}$/)]);
});

test.each([
  ['optional', { meta: {} }, 'it requires the meta "size"'],
  ['optional', { meta: { size: 's', constructor: 'x' } }, 'it takes no meta named "constructor"'],
  ['optional', { meta: { size: 'a\0' } }, 'holds a NUL character'],
  ['optional', { payload: Buffer.alloc(16_385) }, 'over the limit of 16 KiB'],
  ['optional', { idPrefix: '../x' }, 'does not suit a job id'],
  ['required', {}, 'it requires a payload'],
  ['forbidden', { payload: Buffer.from('x') }, 'it forbids a payload'],
] as const)('a bad dispatch is refused (%s payload, case %#)', async (payload, changes, message) => {
  const cluster = await clusterWith(pattern({ parameterized: { ...parameterized, payload } }));
  await expect(cluster.dispatch(changes)).rejects.toThrow(message);
  expect(cluster.children()).toEqual([]);
});

test('a job that is both periodic and parameterized launches only through what is dispatched from it', async () => {
  const cluster = await clusterWith(pattern({ parameterized, periodic: everyMinute }));
  await cluster.wait(30);
  await expect(cluster.force()).rejects.toThrow('it is a parameterized job');
  const { child } = await cluster.dispatch();
  await cluster.wait(60);
  expect(cluster.children()).toEqual([child.id, `${child.id}/periodic-1080`]);
});

test('an ordinary job that is given a schedule stops what it ran itself', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.run(pattern({}));
  cluster.until(() => cluster.containers('work').length === 1);
  cluster.run(periodic({ isEnabled: false }));
  expect([...cluster.state.allocationsOf(keyOf('work'))]).toMatchObject([{ intent: 'stop' }]);
});
