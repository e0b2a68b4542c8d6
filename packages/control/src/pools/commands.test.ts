import { expect, test } from 'vitest';
import { serviceJob, systemJob } from '../testing/samples.ts';
import { deletePool } from './commands.ts';
import { emptyContent, emptyHash, hashOf } from './render.ts';
import { PoolCluster } from './testing/pool-cluster.ts';
import { windowsNeeded } from './windows.ts';

const windowOf = (cron: string, timeZone = 'UTC') => ({ cron, durationMs: 7_200_000, timeZone });

test('the empty config keeps its hash', () => expect(hashOf(emptyContent)).toBe(emptyHash));

test("a label's pool keeps its parent's jobs, and one that an agent names isolates", () => {
  const cluster = new PoolCluster(['a', 'b']);
  cluster.join('gpu', { pool: 'gpu' });
  cluster.labelPool('canary', ['b', 'gpu']);
  const constraints = [{ attribute: '${meta.canary}', operator: 'is_set', value: '' }] as const;
  cluster.deploy(systemJob('everywhere'));
  cluster.deploy(systemJob('asking', { job: { nodePool: 'canary' } }));
  cluster.deploy(systemJob('labelled', { job: { nodePool: 'all', constraints } }));
  const where = ['everywhere', 'asking', 'labelled'].map((job) => Object.keys(cluster.counts(job)));
  expect(where).toEqual([['a', 'b'], ['b'], ['b', 'gpu']]);
});

test('a node that two pools select stays where it is, and both say so', () => {
  const cluster = new PoolCluster(['a']);
  cluster.labelPool('one', ['a']);
  cluster.labelPool('two', ['a']);
  for (const pool of ['one', 'two'])
    expect(cluster.notes(pool)).toContain('a matches the pools one and two, so it stays in "one"');
  cluster.do((transaction) => deletePool(transaction, 'one'));
  expect(cluster.status('two')).toMatchObject({ MachineCount: 1, Notes: [] });
  cluster.do((transaction) => deletePool(transaction, 'two'));
  expect(cluster.status().MachineCount).toBe(1);
});

test('applying the same again writes nothing, and keeps a pause', () => {
  const cluster = new PoolCluster(['a']);
  cluster.pool('default', { isPaused: true });
  cluster.configure('new');
  const { index } = cluster.state;
  cluster.pool('default');
  cluster.configure('new');
  expect(cluster.state.index).toBe(index);
});

test('bad input is named, and changes nothing', () => {
  const cluster = new PoolCluster(['a']);
  cluster.pool('first', { after: ['second'] });
  cluster.run(serviceJob('web', { job: { nodePool: 'first' } }));
  const { index } = cluster.state;
  const file = (path: string, contentBase64 = '') => ({ files: [{ path, contentBase64, mode: 0o644 }] });
  expect(() => cluster.pool('p', { windows: [windowOf('0 2 30 2 *')] })).toThrow('never opens');
  expect(() => cluster.pool('p', { windows: [windowOf('0 2 * * *', 'Mars/Base')] })).toThrow('unknown time zone');
  expect(() => cluster.pool('p', { maxUnavailable: { amount: 0, unit: 'count' } })).toThrow('allows 0 unavailable');
  expect(() => cluster.pool('second', { after: ['first'] })).toThrow('second after first after second');
  expect(() => cluster.configure('', file('/etc/../../x'))).toThrow('could escape the root');
  expect(() => cluster.configure('', file('etc/x'))).toThrow('not the absolute path');
  expect(() => cluster.configure('', file('/x', 'A'.repeat(5e6)))).toThrow('more than 4 MiB');
  expect(() => cluster.label('a', { 'a b': '' })).toThrow("a label's name");
  expect(() => cluster.do((transaction) => deletePool(transaction, 'first'))).toThrow('"web" asks for it');
  expect(cluster.state.index).toBe(index);
});

test.each([
  [25, 3],
  [12, 1],
  [1200, 100],
])('%i nodes, 12 to a window, need %i', (nodes, needed) => {
  expect(windowsNeeded([windowOf('0 2 * * *')], { nodes, atOnce: 2, perNodeMs: 1_200_000 }, 0)).toBe(needed);
});
