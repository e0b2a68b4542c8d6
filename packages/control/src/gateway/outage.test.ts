import { expect, test } from 'vitest';
import { submitJob } from '../commands/jobs.ts';
import { serviceJob, spreadOver } from '../testing/samples.ts';
import { testGateway } from './testing/test-gateway.ts';
import { join } from './testing/wire-agent.ts';

type Rig = Awaited<ReturnType<typeof testGateway>>;
type Agent = Awaited<ReturnType<typeof join>>;

async function threeNodes() {
  const rig = await testGateway();
  const agents = [await rig.join('a'), await rig.join('b'), await rig.join('c')];
  const job = serviceJob('web', { count: 3, progressDeadlineMs: 120_000, job: spreadOver('${node.unique.name}') });
  await rig.cluster.execute((transaction) => submitJob(transaction, { job }));
  return { rig, agents };
}

async function pass(rig: Rig, seconds: number, ...inTouch: Agent[]) {
  for (let passed = 0; passed < seconds; passed += 10) {
    await rig.clock.advance(10_000);
    await Promise.all(inTouch.map((agent) => agent.ping()));
  }
}

const back = ({ url }: Rig, { hello }: Agent, isFresh = false) => join(url, hello.credential, { ...hello, isFresh });
const standings = ({ cluster }: Rig) =>
  [...cluster.state.table('nodes').values()].map(({ awaited, status }) => (awaited ? 'awaited' : status));
const work = ({ cluster: { state } }: Rig) =>
  [...state.table('allocations').values()]
    .filter(({ intent }) => intent !== 'stop')
    .map(({ nodeId }) => state.node(nodeId)?.name)
    .sort();

test('a server that is cut off for an hour moves nothing, and then gives the others five minutes from the first back', async () => {
  const { rig, agents } = await threeNodes();
  await pass(rig, 3600);
  expect(standings(rig)).toEqual(['awaited', 'awaited', 'awaited']);

  const a = await back(rig, agents[0]);
  await pass(rig, 200, a);
  const b = await back(rig, agents[1]);
  await pass(rig, 90, a, b);
  expect([standings(rig), work(rig)]).toEqual([
    ['ready', 'ready', 'awaited'],
    ['a', 'b', 'c'],
  ]);
  await pass(rig, 10, a, b);
  expect(standings(rig)).toEqual(['ready', 'ready', 'down']);
  expect(work(rig).filter((name) => name !== 'c')).toHaveLength(3);
  expect(rig.cluster.state.deploymentsOf('default/web')).toMatchObject([{ status: 'running' }]);
});

test('nodes that fall silent a few seconds apart count as one outage', async () => {
  const { rig, agents } = await threeNodes();
  await pass(rig, 10, agents[0], agents[1]);
  await pass(rig, 30, agents[0]);
  expect([standings(rig), work(rig)]).toEqual([
    ['ready', 'awaited', 'awaited'],
    ['a', 'b', 'c'],
  ]);
});

test.each([
  ['have all just started, a missing one is awaited', true, 'awaited'],
  ['never stopped, a missing one is down after a minute', false, 'down'],
])('when a server starts and the agents that return %s', async (_, isFresh, standing) => {
  const { rig: first, agents } = await threeNodes();
  const rig = await testGateway(first.store);
  await pass(rig, 60, await back(rig, agents[0], isFresh), await back(rig, agents[1], isFresh));
  expect(standings(rig)).toEqual(['ready', 'ready', standing]);
});
