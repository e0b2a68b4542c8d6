import { expect, test } from 'vitest';
import { identityOf } from '../security/identity.ts';
import { maxGenerationsAhead } from './overtake-stamp.ts';
import { joinSecret, testGateway } from './testing/test-gateway.ts';
import { connect, helloOf, join } from './testing/wire-agent.ts';

test.each([
  ['the same', { generation: 0, index: 2 }, 0],
  ['a later index', { generation: 0, index: 50 }, 1],
  ['a later generation', { generation: 3, index: 1 }, 4],
])('an agent whose stamp has %s is sent a set that it will not ignore', async (_, ahead, generation) => {
  const { url, join: joinNew } = await testGateway();
  const { hello, firstSet } = await joinNew('a');
  const again = await join(url, hello.credential, { ...hello, stamp: { ...firstSet.stamp, ...ahead } });
  expect(again.firstSet.stamp.generation).toBe(generation);
});

test('a node cannot push the generation out of range', async () => {
  const { url, cluster } = await testGateway();
  const stamp = { clusterId: identityOf(cluster.state).clusterId, generation: maxGenerationsAhead + 1, index: 1 };
  const answer = await (await connect(url, joinSecret)).ask({ ...helloOf('a'), stamp });
  expect(answer).toMatchObject({ type: 'error', code: 'forbidden' });
  expect(identityOf(cluster.state).generation).toBe(0);
});

test('an agent is told the servers after its welcome, and again when they change', async () => {
  const { url, cluster } = await testGateway();
  const add = (id: string) => {
    const value = { id, name: id, url: `https://${id}:1`, datacenter: '', zone: '', version: '', upgradeVersion: '' };
    return cluster.execute((transaction) => transaction.apply([{ table: 'servers', key: id, value }]));
  };
  await add('one');
  const agent = await connect(url, joinSecret);
  await agent.ask({ ...helloOf('a'), learnsServers: true });
  expect(await agent.next()).toEqual({ type: 'servers', urls: ['https://one:1'], pongDeadlineMs: 10_000 });
  await agent.next();
  await add('two');
  expect(await agent.next()).toMatchObject({ urls: ['https://one:1', 'https://two:1'] });
});
