import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, test } from 'vitest';
import { render } from '../terminal/output.ts';
import { placementTable } from '../views/placements.ts';
import { plainProgress } from './progress.ts';

function nodes(count: number, overrides = {}) {
  const base = { TaskGroup: 'main', State: 'waiting', AllocID: '', JobVersion: 0, Canary: false, Reason: 'its turn' };
  return Array.from({ length: count }, (_, n) => ({ ...base, NodeID: `id${n}`, NodeName: `n${n}`, ...overrides }));
}

test('in a pipe each fact is said once, and nodes that stand alike share a line', () => {
  const written = [];
  const progress = plainProgress((lines) => written.push(...lines), new FakeClock());
  const TaskGroups = { main: { HealthyAllocs: 0, DesiredTotal: 1000 } };
  const deployment = { ID: '3f2a91c0-0000', JobID: 'dns', JobVersion: 1, Status: 'running', TaskGroups };
  const [canary] = nodes(1, { State: 'starting', JobVersion: 1, Canary: true, Reason: '' });
  for (const placements of [nodes(1000), nodes(1000), nodes(1000).with(0, canary)]) {
    progress.show({ deployment, placements, awaited: [] });
  }
  expect(written).toEqual([
    'Deployment 3f2a91c0 of "dns", version 1: running',
    '  main on 1000 nodes (n0, n1 and 998 more): waiting, version 0: its turn',
    '  main: 0 of 1000 healthy',
    '  main on n0: starting, version 1 (canary)',
  ]);
});

test('in a pipe a start is explained only once it lingers, and each allocation on a node counts', async () => {
  const written = [];
  const clock = new FakeClock();
  const progress = plainProgress((lines) => written.push(...lines), clock);
  const deployment = { ID: '3f2a91c0-0000', JobID: 'web', JobVersion: 0, Status: 'running', TaskGroups: {} };
  for (const Reason of ['it is being prepared', 'it is about to start', 'it is held up: the pull failed']) {
    const placements = ['x', 'y'].flatMap((AllocID) => nodes(1, { State: 'starting', AllocID, Reason }));
    progress.show({ deployment, placements, awaited: [] });
    await clock.advance(1000);
  }
  expect(written.slice(1)).toEqual(['  main on n0 ×2: starting, version 0']);
  await clock.advance(20_000);
  expect(written.slice(2)).toEqual(['  main on n0 ×2: starting, version 0: it is held up: the pull failed']);
});

test('a long list of nodes is summarised by reason, trouble first, unless it is verbose', () => {
  const placements = [...nodes(50), ...nodes(1, { NodeName: 'pi', State: 'failing', Reason: 'it crashed' })];
  const lines = render(placementTable(placements), {}).trimEnd().split('\n');
  expect(lines.slice(1)).toEqual([expect.stringMatching(/^pi .*it crashed$/), expect.stringMatching(/^50 nodes /)]);
  expect(placementTable(placements, true)).toHaveLength(52);
});
