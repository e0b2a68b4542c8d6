import { expect, test } from 'vitest';
import { stopJob } from '../../commands/jobs.ts';
import { keyOf, SimulatedCluster } from '../../testing/simulated-cluster.ts';
import { stack } from '../../testing/stacks.ts';
import { jobStatusOf } from '../status.ts';

const once = { image: 'task:1', group: { mayComplete: true }, minHealthyTimeMs: 10_000 };
const noRetry = { reschedule: { isUnlimited: false, attempts: 0, intervalMs: 0, delayMs: 0, maxDelayMs: 0 } };

/** The images that start from now on, in order. */
function startsIn(cluster) {
  const seen = new Set(cluster.containers('app').map(({ id }) => id));
  const images = [];
  cluster.onTick = () => {
    for (const { id, image } of cluster.containers('app')) if (!seen.has(id) && seen.add(id)) images.push(image);
  };
  return images;
}

const app = (versions = {}, options = {}) =>
  stack('app', {
    web: { after: { migrate: 'completed' }, image: versions.web, ...options },
    migrate: { ...once, after: { db: 'healthy' }, image: versions.migrate ?? 'task:1', ...options },
    db: { image: versions.db, ...options },
  });

test.each([[{}], [{ canary: 1, autoPromote: true }]])('groups start in order, also in an update with %j', (options) => {
  const cluster = new SimulatedCluster(['a']);
  const starts = startsIn(cluster);
  cluster.run(app({}, options));
  cluster.wait(2);
  expect(cluster.containers('app').map(({ image }) => image)).toEqual(['db:1']);
  cluster.settle();
  cluster.deploy(app({ web: 'web:2', migrate: 'task:2', db: 'db:2' }, options));
  expect(starts).toEqual(['db:1', 'task:1', 'web:1', 'db:2', 'task:2', 'web:2']);
  expect(cluster.deployment('app').status).toBe('successful');
});

test('what has completed runs again only when its group changes, or its job is stopped and run', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.deploy(app());
  const starts = startsIn(cluster);
  for (let version = 2; version < 16; version++) cluster.deploy(app({ web: `web:${version}` }));
  cluster.restartServer();
  cluster.settle();
  expect(starts.filter((image) => !image.startsWith('web'))).toEqual([]);
  expect([cluster.deployment('app').status, cluster.diagnosis('app')]).toEqual(['successful', undefined]);
  starts.length = 0;
  cluster.deploy(app({ web: 'web:15', migrate: 'task:2' }));
  cluster.deploy(app({ web: 'web:15' }));
  cluster.do((transaction) => stopJob(transaction, keyOf('app'), { purges: false }));
  cluster.deploy(app());
  expect(starts).toEqual(['task:2', 'task:1', 'db:1', 'task:1', 'web:1']);
});

test('the deadline does not run against a group that only waits, and status says for what', () => {
  const cluster = new SimulatedCluster(['a']);
  const slow = { minHealthyTimeMs: 18_000 };
  cluster.run(stack('app', { web: { after: { db: 'healthy' }, progressDeadlineMs: 8000 }, db: slow }));
  cluster.wait(12);
  expect(cluster.diagnosis('app').summary).toContain('Waiting for group "db"');
  cluster.settle();
  expect(cluster.deployment('app').status).toBe('successful');
});

test('a group that never completes is the one to miss its deadline', () => {
  const cluster = new SimulatedCluster(['a']);
  cluster.run(app({ migrate: 'endless' }, { progressDeadlineMs: 60_000 }));
  cluster.wait(30);
  expect(cluster.diagnosis('app').summary).toBe(
    'Group "web" has not started: it waits for group "migrate" to complete',
  );
  cluster.wait(60);
  expect(cluster.deployment('app').reason).toContain('group "migrate" made no progress');
});

test('when a dependency fails the old version keeps serving, and comes back if it crashes', () => {
  const cluster = new SimulatedCluster(['a']);
  const options = { progressDeadlineMs: 40_000 };
  cluster.deploy(app({}, options));
  cluster.run(app({ web: 'web:2', migrate: 'crash' }, options));
  cluster.until(() => cluster.deployment('app').status === 'failed');
  expect(cluster.images('app', 'web')).toEqual({ a: 'web:1' });
  cluster.agent('a').crash('app');
  cluster.wait(90);
  expect(cluster.images('app', 'web')).toEqual({ a: 'web:1' });
});

test.each([
  [true, { a: 'web:1' }],
  [false, {}],
])('a failing dependency releases a group only if it is optional: %s', (isOptional, images) => {
  const cluster = new SimulatedCluster(['a']);
  cluster.run(stack('app', { web: { after: { db: 'healthy' }, isOptional }, db: { image: 'crash' } }));
  cluster.wait(20);
  expect(cluster.images('app', 'web')).toEqual(images);
});

test.each(['isObstructed', 'isFailingChecks'])('a first start held up past its deadline (%s) ends whole', (fault) => {
  const cluster = new SimulatedCluster(['a']);
  cluster.agent('a')[fault] = true;
  cluster.run(app({}, { progressDeadlineMs: 40_000 }));
  cluster.wait(120);
  expect(cluster.deployment('app').status).toBe('failed');
  cluster.agent('a')[fault] = false;
  cluster.settle();
  expect(
    cluster
      .containers('app')
      .map(({ image }) => image)
      .sort(),
  ).toEqual(['db:1', 'web:1']);
});

test('batch work fails with what it starts after, and the job ends', () => {
  const cluster = new SimulatedCluster(['a']);
  const part = { maxParallel: 0, group: noRetry };
  const parts = { first: { ...part, image: 'crash' }, second: { ...part, after: { first: 'completed' } } };
  cluster.deploy(stack('app', parts, { type: 'batch' }));
  expect(jobStatusOf(cluster.world, cluster.state.job(keyOf('app')))).toBe('dead');
  expect(cluster.reasons('app').a).toContain('group "first", which it starts after, has failed');
});

test.each([
  [{ web: { after: { db: 'started' } } }, {}, 'starts after "db", which is not in the job'],
  [{ a: { after: { b: 'started' } }, b: { after: { a: 'healthy' } } }, {}, 'starts after itself: a → b → a'],
  [{ a: { after: { b: 'completed' } }, b: {} }, {}, 'waits for "b" to complete'],
  [{ a: { anchors: { x: [] } } }, { type: 'system' }, 'has an anchor, which a system job cannot have'],
])('an order that could never be met is refused', (parts, job, message) => {
  expect(() => new SimulatedCluster(['a']).run(stack('app', parts, job))).toThrow(message);
});
