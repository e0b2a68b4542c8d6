import type { Job, Periodic } from '@roost/shared/job';
import { expect, test } from 'vitest';
import { stopJob } from '../commands/jobs.ts';
import { systemJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';
import { keptChildren } from './children.ts';
import { dispatchJob, forceLaunch } from './commands.ts';
import type { Dispatch } from './dispatch.ts';

// The simulated clock starts at second 1000. With no nodes, a child stays pending until it is stopped.
const everyMinute = { isEnabled: true, crons: ['* * * * *'], timeZone: 'UTC', prohibitsOverlap: false };
const parameterized = { payload: 'optional', requiredMeta: ['size'], optionalMeta: ['__proto__'] } as const;

const pattern = (job: Partial<Job>) => systemJob('work', { job: { type: 'batch', ...job } });
const periodic = (changes: Partial<Periodic> = {}) => pattern({ periodic: { ...everyMinute, ...changes } });

function clusterWith(job: Job) {
  const cluster = new SimulatedCluster();
  cluster.run(job);
  const children = () => [...cluster.state.table('jobs').keys()].slice(1).map((key) => key.replace('default/', ''));
  return Object.assign(cluster, {
    children,
    seconds: () => children().map((id) => Number(id.split('-').at(-1))),
    stop: (id: string) => cluster.do((transaction) => stopJob(transaction, keyOf(id), { purges: false })),
    force: () => cluster.do((transaction) => forceLaunch(transaction, keyOf('work'))),
    dispatch: (changes: Partial<Dispatch> = {}) =>
      cluster.do((transaction) =>
        dispatchJob(transaction, keyOf('work'), { payload: Buffer.alloc(0), meta: { size: 's' }, ...changes }),
      ),
  });
}

test('each launch happens once, however often the server restarts', () => {
  const cluster = clusterWith(periodic());
  for (let second = 0; second < 150; second++) {
    cluster.restartServer();
    cluster.wait(1);
  }
  expect(cluster.children()).toEqual(['work/periodic-1020', 'work/periodic-1080', 'work/periodic-1140']);
});

test('one launch makes up for a long outage, and the schedule carries on', () => {
  const cluster = clusterWith(periodic());
  cluster.restartServer(3_600_000);
  cluster.wait(30);
  expect(cluster.seconds()).toEqual([4601, 4620]);
});

test('a clock that steps back repeats nothing, and one that was a year ahead does not silence the job', () => {
  const cluster = clusterWith(periodic());
  cluster.wait(30);
  cluster.restartServer(-120_000);
  cluster.wait(180);
  expect(cluster.seconds()).toEqual([1020, 1080]);

  cluster.restartServer(31_536_000_000);
  cluster.wait(1);
  cluster.restartServer(-31_536_000_000);
  cluster.wait(60);
  expect(cluster.seconds()).toEqual([1020, 1080, 31_537_091, 1140]);
});

test('prohibit_overlap skips the launches that fall while a child has not finished', () => {
  const cluster = clusterWith(periodic({ prohibitsOverlap: true }));
  cluster.wait(100);
  cluster.stop('work/periodic-1020');
  cluster.wait(50);
  expect(cluster.seconds()).toEqual([1020, 1140]);
});

test('a job owes nothing for the time in which it was disabled or stopped, but can be forced twice in a second', () => {
  const cluster = clusterWith(periodic({ isEnabled: false }));
  cluster.wait(100);
  cluster.force();
  cluster.force();
  cluster.run(periodic());
  cluster.stop('work');
  expect(cluster.force).toThrow('it is stopped');
  cluster.wait(60);
  cluster.run(periodic());
  cluster.wait(50);
  expect(cluster.seconds()).toEqual([1100, 1101, 1200]);
});

test('only the latest finished children are kept, and every unfinished one', () => {
  const cluster = clusterWith(periodic({ isEnabled: false }));
  const unfinished = cluster.force().child.id;
  const finished = Array.from({ length: keptChildren.periodic + 5 }, () => {
    cluster.nowMs += 1000;
    const { id } = cluster.force().child;
    cluster.stop(id);
    return id;
  });
  cluster.force();
  expect(cluster.children().slice(0, -1)).toEqual([unfinished, ...finished.slice(5)]);
  expect(cluster.state.table('versions').size).toBe(cluster.state.table('jobs').size);
});

test('an ordinary job that is given a schedule stops what it ran itself', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.run(pattern({}));
  cluster.until(() => cluster.containers('work').length === 1);
  cluster.run(periodic({ isEnabled: false }));
  expect([...cluster.state.allocationsOf(keyOf('work'))]).toMatchObject([{ intent: 'stop' }]);
});

test('a dispatch carries its payload and meta, and its token makes it happen once', () => {
  const cluster = clusterWith(pattern({ parameterized, meta: { size: 'default', team: 'a' } }));
  const meta = JSON.parse('{"size": "s", "__proto__": "x"}');
  const first = cluster.dispatch({ payload: Buffer.from([0, 255]), meta, idempotencyToken: 't', idPrefix: 'pic' });
  expect(first.child).toMatchObject({ parentId: 'work', payloadBase64: 'AP8=', parameterized: undefined });
  expect(JSON.stringify(first.child.meta)).toBe('{"size":"s","team":"a","__proto__":"x"}');
  cluster.restartServer();
  expect(cluster.dispatch({ idempotencyToken: 't' })).toMatchObject({ isNew: false, child: { id: first.child.id } });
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
] as const)('a bad dispatch is refused (%s payload, case %#)', (payload, changes, message) => {
  const cluster = clusterWith(pattern({ parameterized: { ...parameterized, payload } }));
  expect(() => cluster.dispatch(changes)).toThrow(message);
  expect(cluster.children()).toEqual([]);
});

test('a job that is both periodic and parameterized launches only through what is dispatched from it', () => {
  const cluster = clusterWith(pattern({ parameterized, periodic: everyMinute }));
  cluster.wait(30);
  expect(cluster.force).toThrow('it is a parameterized job');
  const { child } = cluster.dispatch();
  cluster.wait(60);
  expect(cluster.children()).toEqual([child.id, `${child.id}/periodic-1080`]);
});
