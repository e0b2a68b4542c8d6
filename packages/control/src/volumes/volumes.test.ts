import { expect, test } from 'vitest';
import { stopJob } from '../commands/jobs.ts';
import { serviceJob } from '../testing/samples.ts';
import { keyOf, SimulatedCluster } from '../testing/simulated-cluster.ts';
import { followDelete, followImport, usersOf } from './volumes.ts';

const having = (...names: string[]) => ({ volumes: names.map((name) => ({ name, kind: 'volume' as const })) });

function blog() {
  const job = serviceJob('blog', {
    count: 1,
    group: { anchors: [{ name: 'project/blog', volumes: ['db', 'media'] }] },
  });
  const mounts = ['db', 'media'].map((source) => ({ type: 'volume', source, target: `/${source}`, isReadOnly: false }));
  const withMounts = (task) => ({ ...task, config: { ...task.config, mounts } });
  return { ...job, groups: job.groups.map((group) => ({ ...group, tasks: group.tasks.map(withMounts) })) };
}

test('a project follows its volumes once it is stopped and all of them have been copied', () => {
  const cluster = new SimulatedCluster({ a: having('db', 'media'), b: having() });
  const imported = (name: string) => cluster.do((transaction) => followImport(transaction, 'b', name));
  cluster.deploy(blog());
  expect(usersOf(cluster.state, 'a', 'db')).toEqual(['default/blog']);

  cluster.join('b', having('db'));
  expect(imported('db')).toEqual(['project/blog stays on a until b also has: media.']);
  cluster.join('b', having('db', 'media'));
  expect(imported('media')).toEqual([expect.stringContaining('default/blog still runs')]);
  cluster.do((transaction) => stopJob(transaction, keyOf('blog'), { purges: false }));
  cluster.settle();
  expect(imported('media')).toEqual([expect.stringContaining('runs on b from now on')]);
  cluster.deploy(blog());
  expect(cluster.counts('blog')).toEqual({ b: 1 });

  cluster.join('a', having());
  expect(cluster.do((transaction) => followDelete(transaction, 'a', 'db'))).toEqual([]);
});
