import { expect, test } from 'vitest';
import { assignment } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

const bridged = () => assignment({ group: { networkMode: 'bridge' } });
const sticky = () => assignment({ group: { hasStickyDisk: true } });

test('a shared network is freed before its allocation is final or its successor starts', async () => {
  const node = await fakeNode();
  const old = bridged();
  const next = { ...bridged(), index: 1, startAfter: [old.id] };
  await node.desire([old]);
  node.docker.releaseError = new Error('device is busy');
  await node.desire([next], { stopping: [old.id] });
  await node.restart();
  expect(node.report(old)).toMatchObject({ phase: 'running', reason: 'cannot free its network: device is busy' });
  expect(node.state(next)).toBe('created');
  node.docker.releaseError = undefined;
  await node.wait(1000);
  expect([node.report(old)?.phase, [...node.docker.networks]]).toEqual(['complete', [next.id]]);
});

test('a shared network outlasts a restart of its task, and goes with a deleted allocation', async () => {
  const node = await fakeNode();
  const web = bridged();
  await node.desire([web]);
  await node.crash(web);
  expect(node.docker.networks.size).toBe(1);
  await node.runner.removeAll();
  expect(node.docker.networks.size).toBe(0);
});

test('a sticky disk moves only once the old allocation has exited, and before the new one starts', async () => {
  const node = await fakeNode();
  const [old, next] = [sticky(), sticky()];
  await node.desire([old]);
  node.docker.stopTakesMs = 1000;
  await node.desire([next], { stopping: [old.id] });
  node.diskError = new Error('EIO');
  await node.wait(1000);
  await node.restart();
  expect([node.state(old), node.state(next), node.diskMoves]).toEqual(['exited', 'created', [`claim ${old.id}`]]);
  node.diskError = undefined;
  await node.wait(1000);
  expect([node.state(next), node.diskMoves.slice(1)]).toEqual(['running', [`park ${old.id}`, `claim ${next.id}`]]);
});

test('a sticky disk outlasts a successor that is withdrawn and a holder that is collected', async () => {
  const node = await fakeNode();
  const [old, withdrawn, last] = [sticky(), sticky(), sticky()];
  await node.desire([old, { ...withdrawn, intent: 'prepare' }]);
  await node.desire([]);
  await node.desire([last]);
  expect(node.diskMoves).toEqual([`claim ${old.id}`, `park ${old.id}`, `claim ${last.id}`]);
});
