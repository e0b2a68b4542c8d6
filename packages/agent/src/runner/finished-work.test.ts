import { expect, test, vi } from 'vitest';
import { assignment } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

test('losing the server costs no look at allocations that are only kept for their logs', async () => {
  const node = await fakeNode();
  const [finished, running] = [assignment(), { ...assignment(), index: 1 }];
  await node.desire([finished, running]);
  await node.desire([running], { retained: [finished.id] });
  const inspect = vi.spyOn(node.docker, 'inspect');
  node.runner.setConnected(false);
  await node.wait(1000);
  expect(new Set(inspect.mock.calls.map(([{ allocationId }]) => allocationId))).toEqual(new Set([running.id]));
});
