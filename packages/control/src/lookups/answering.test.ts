import { expect, test } from 'vitest';
import { stopJob, submitJob } from '../commands/jobs.ts';
import { purgeNode, setNodeStatus } from '../commands/nodes.ts';
import { putVariable } from '../commands/variables.ts';
import { testGateway } from '../gateway/testing/test-gateway.ts';
import { connect } from '../gateway/testing/wire-agent.ts';
import { maxWithdrawalMs } from '../gateway/withdrawals.ts';
import { systemJob } from '../testing/samples.ts';

type Agent = Awaited<ReturnType<typeof connect>>;
const onA = { constraints: [{ attribute: `$\{node.unique.name}`, operator: '=', value: 'a' } as const] };
const web = { name: 'web', address: '192.0.2.1', port: 80, tags: ['v1'], meta: {}, isHealthy: true };
const block = { port: '', addressMode: 'auto', checks: [], tags: ['v1'] } as const;
const services = ['web', 'other'].map((name) => ({ ...block, name }));
const reportOf = (id: string, services: object[], phase = 'running') => ({
  type: 'reports',
  reports: [{ id, phase, digests: {}, isPassing: phase === 'running', tasks: [], checks: [], services }],
});
const asking = (...lookups: object[]) => ({ type: 'lookups', lookups: lookups.map((lookup, id) => ({ id, lookup })) });
const ofWeb = { kind: 'instances', name: 'web' };
const answersIn = (frame: any) => frame.answers.map(({ answer }: any) => answer);

/** The server refuses a bad frame only after all that it had to say before. */
async function expectSilence(agent: Agent) {
  await agent.ping();
  expect(await agent.ask({ type: 'nothing' })).toMatchObject({ type: 'error' });
}

/** The node a runs the service, and b watches it. */
async function watched() {
  const gateway = await testGateway();
  const { cluster, keyring, join } = gateway;
  const [a, b] = [await join('a'), await join('b')];
  await cluster.execute((transaction) =>
    submitJob(transaction, { job: systemJob('web', { job: onA, group: { services } }) }),
  );
  const [{ id, group }] = (await a.next()).set.assignments;
  await a.ask(reportOf(id, [], 'prepared'));
  expect(answersIn(await b.ask(asking(ofWeb)))).toEqual([{ kind: 'instances', instances: [] }]);
  a.send(reportOf(id, [web]));
  const [{ instances }] = answersIn(await b.next());
  const put = (path: string, value = 'v') =>
    cluster.execute((transaction) => putVariable(transaction, keyring, { namespace: 'default', path }, { value }));
  const variable = (path: string, isPrefix = false) => {
    return { kind: 'variables', allocationId: id, task: group.tasks[0].name, namespace: 'default', path, isPrefix };
  };
  const stop = (purges = false) => cluster.execute((transaction) => stopJob(transaction, 'default/web', { purges }));
  return { ...gateway, a, b, id, instances, put, variable, stop };
}

test('an agent hears only of what it watches, and only when that differs', async () => {
  const { a, b, id, instances } = await watched();
  expect(instances).toMatchObject([{ ...web, jobId: 'web', allocationId: id, node: { name: 'a' } }]);
  a.send(reportOf(id, [web, { ...web, name: 'other' }]));
  await expectSilence(a);
  await expectSilence(b);
  const frame = await b.ask(asking(ofWeb, { ...ofWeb, namespace: 'elsewhere' }));
  expect(frame.answers).toEqual([{ id: 1, answer: { kind: 'instances', instances: [] } }]);
  b.send(asking());
  await b.ping();
  a.send(reportOf(id, []));
  await a.ping();
  await expectSilence(b);
});

test.each(['fails', 'is down', 'is purged'])('nothing lingers of an instance that %s', async (how) => {
  const { cluster, a, b, id } = await watched();
  if (how === 'fails') a.send(reportOf(id, [web], 'failed'));
  else await cluster.execute((each) => (how === 'is down' ? setNodeStatus(each, a.id, 'down') : purgeNode(each, a.id)));
  expect(answersIn(await b.next())).toEqual([{ kind: 'instances', instances: [] }]);
});

test.each([false, true])('a stop (purge: %s) waits until the watchers have dropped the instance', async (purges) => {
  const { a, b, stop } = await watched();
  await stop(purges);
  const frame = await b.next();
  expect(answersIn(frame)).toEqual([{ kind: 'instances', instances: [] }]);
  b.send({ type: 'answered', index: frame.index - 1 });
  await b.ping();
  await expectSilence(a);
  b.send({ type: 'answered', index: frame.index });
  expect((await a.next()).set.assignments).toEqual([]);
});

test.each(['is silent', 'hangs up'])('a watcher that %s does not hold a stop up for good', async (how) => {
  const { a, b, id, clock, stop } = await watched();
  await stop();
  await expectSilence(a);
  if (how === 'is silent') await clock.advance(maxWithdrawalMs);
  else b.socket.close();
  expect((await a.next()).set.stopping).toEqual([id]);
});

test("a node reads only its own tasks' variables, and hears of a grant", async () => {
  const { cluster, a, b, put, variable } = await watched();
  for (const path of ['nomad/jobs/web', 'nomad/jobs/db']) await put(path);
  const lookups = asking(variable('nomad/jobs/web'), variable('nomad/jobs/db'), variable('nomad/', true));
  const own = { variables: [{ path: 'nomad/jobs/web', items: { value: 'v' } }] };
  const refused = { kind: 'refused', message: expect.stringContaining('roost var grant') };
  expect(answersIn(await a.ask(lookups))).toMatchObject([own, refused, own]);
  expect(answersIn(await b.ask(lookups)).map(({ kind }: any) => kind)).toEqual(['refused', 'refused', 'refused']);

  const variables = [{ namespace: 'default', pattern: 'nomad/jobs/db', isWritable: false }];
  const value = { jobKey: 'default/web', variables };
  await cluster.execute((transaction) => transaction.apply([{ table: 'grants', key: value.jobKey, value }]));
  expect(answersIn(await a.next()).map(({ variables }: any) => variables.length)).toEqual([1, 2]);
});

test('nothing is said before it is on disk', async () => {
  const { a, put, variable, stallDisk } = await watched();
  const release = stallDisk();
  const stored = put('kv/a');
  a.send(asking(variable('kv/a')));
  await expectSilence(a);
  release();
  await stored;
  expect(answersIn(await a.next())).toMatchObject([{ variables: [{ path: 'kv/a' }] }]);
});

test('an answer that is too large is refused', async () => {
  const { a, put, variable } = await watched();
  for (let at = 0; at < 9; at++) await put(`kv/${at}`, 'x'.repeat(1_000_000));
  expect(answersIn(await a.ask(asking(variable('kv/', true))))).toMatchObject([{ kind: 'refused' }]);
});

test('the next server gives the same answer', async () => {
  const { store, b, instances } = await watched();
  const agent = await connect((await testGateway(store)).url, b.hello.credential);
  await agent.ask(b.hello);
  await agent.next();
  expect(answersIn(await agent.ask(asking(ofWeb)))).toEqual([{ kind: 'instances', instances }]);
});
