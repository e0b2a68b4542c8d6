import { sampleReport } from '@roost/shared/testing/sample-frames';
import { expect, test } from 'vitest';
import { submitJob } from '../commands/jobs.ts';
import { maxDigestsPerTask } from '../commands/reports.ts';
import { systemJob } from '../testing/samples.ts';
import { testGateway } from './testing/test-gateway.ts';

test('an agent that floods the server is still heard, and only its latest word is stored', async () => {
  const { join, cluster, store, clock } = await testGateway();
  const agent = await join('faulty');
  const writesBefore = store.writes;
  for (let turn = 1; turn <= 60; turn++) {
    agent.send({
      type: 'facts',
      facts: { ...agent.hello.facts, class: `${turn}`, meta: { pad: 'x'.repeat(1_000_000) } },
    });
    await agent.ping();
  }
  // 32 MiB are 33 such frames, and one more goes on credit.
  expect(store.writes - writesBefore).toBe(34);
  await clock.advance(10_000);
  expect([store.writes - writesBefore, cluster.state.node(agent.id).class]).toEqual([35, '60']);
});

test("reports cannot grow a job's digests without end", async () => {
  const { join, cluster } = await testGateway();
  const agent = await join('faulty');
  await cluster.execute((transaction) =>
    submitJob(transaction, { job: systemJob('dns', { image: 'image:${meta.tag}' }) }),
  );
  const [{ id, jobKey }] = cluster.state.allocationsOn(agent.id);
  for (let turn = 0; turn < 100; turn++) {
    const digests = { [`image:${turn}`]: 'sha256:00', ['x'.repeat(1000)]: 'sha256:00' };
    agent.send({ type: 'reports', reports: [{ ...sampleReport(id, 'preparing'), verdict: undefined, digests }] });
  }
  await agent.ping();
  const kept = Array.from({ length: maxDigestsPerTask }, (_, turn) => `image:${turn}`);
  expect(Object.keys(cluster.state.version(jobKey, 0).digests).sort()).toEqual(kept.sort());
});

test('an agent is answered for hours of pings, and dropped when they come faster than its pongs can leave', async () => {
  const { join } = await testGateway();
  const agent = await join('steady');
  let pongs = 0;
  agent.socket.on('pong', () => pongs++);
  for (let turn = 0; turn < 1000; turn++) await Promise.race([agent.ping(), agent.closed]);
  expect(pongs).toBe(1000);
  for (let turn = 0; turn < 1000; turn++) agent.socket.ping();
  expect(await agent.closed).toBe(1006);
});
