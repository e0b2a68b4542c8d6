import type { Frontend } from '@roost/shared/frontend';
import type { EnvSource } from '@roost/shared/job';
import { expect, test } from 'vitest';
import { putFrontend } from '../commands/frontends.ts';
import { stopJob, submitJob } from '../commands/jobs.ts';
import { setNodeStatus } from '../commands/nodes.ts';
import { putVariable } from '../commands/variables.ts';
import { remove } from '../state/changes.ts';
import { systemJob } from '../testing/samples.ts';
import { testGateway } from './testing/test-gateway.ts';
import { connect } from './testing/wire-agent.ts';
import { maxWithdrawalMs } from './withdrawals.ts';

const frontend: Frontend = {
  namespace: 'default',
  name: 'web',
  selector: { app: 'web' },
  ports: [
    { name: 'http', protocol: 'tcp', port: 80, target: 8080 },
    { name: 'dns', protocol: 'udp', port: 53, target: 'dns' },
  ],
};
const ports = [
  { label: 'http', static: 18080, to: 8080 },
  { label: 'dns', static: 15353 },
];
const reportOf = (id: string, isPassing = true, phase = 'running') => ({
  type: 'reports',
  reports: [{ id, phase, digests: {}, isPassing, tasks: [], checks: [] }],
});
const onA = { constraints: [{ attribute: `$\{node.unique.name}`, operator: '=', value: 'a' } as const] };
type Agent = Awaited<ReturnType<typeof connect>>;

/** The server refuses a bad frame only after all that it had to say before. */
async function expectSilence(agent: Agent) {
  await agent.ping();
  expect(await agent.ask({ type: 'nothing' })).toMatchObject({ type: 'error' });
}

/** The node a runs the only endpoint, and b only routes. */
async function served() {
  const gateway = await testGateway();
  const { cluster, join } = gateway;
  const [a, b] = [await join('a'), await join('b')];
  const job = systemJob('web', { job: onA, group: { ports, labels: { app: 'web' } } });
  await cluster.execute((transaction) => submitJob(transaction, { job }));
  const [{ id }] = (await a.next()).set.assignments;
  expect((await a.ask(reportOf(id, false, 'prepared'))).set.assignments).toMatchObject([{ intent: 'run' }]);
  await cluster.execute((transaction) => putFrontend(transaction, frontend));
  for (const agent of [a, b]) expect((await agent.next()).routes).toMatchObject([{ endpoints: [] }, { endpoints: [] }]);
  a.send(reportOf(id));
  const [{ routes }] = [await a.next(), await b.next()];
  const stop = () => cluster.execute((transaction) => stopJob(transaction, 'default/web', { purges: false }));
  return { ...gateway, a, b, id, routes, stop };
}

async function firstFrameOf(url: string, { hello }: { hello: { credential: string } }) {
  const agent = await connect(url, hello.credential);
  await agent.ask(hello);
  return agent.next();
}

test('routes lead to the host ports of ready instances on ready nodes', async () => {
  const { cluster, a, b, id, routes } = await served();
  const address = expect.stringMatching(/^10\.213\./);
  expect(routes).toEqual([
    { address, protocol: 'tcp', port: 80, endpoints: [{ address: '127.0.0.1', port: 18080 }] },
    { address, protocol: 'udp', port: 53, endpoints: [{ address: '127.0.0.1', port: 15353 }] },
  ]);
  a.send(reportOf(id, false));
  expect((await b.next()).routes[0].endpoints).toEqual([]);
  a.send(reportOf(id));
  expect((await b.next()).routes).toEqual(routes);
  await cluster.execute((transaction) => setNodeStatus(transaction, a.id, 'down'));
  expect((await b.next()).routes[0].endpoints).toEqual([]);
});

test('an endpoint is stopped only once every agent has routes without it', async () => {
  const { a, b, id, stop } = await served();
  await stop();
  const [{ index, routes }] = [await a.next(), await b.next()];
  expect(routes[0].endpoints).toEqual([]);
  a.send({ type: 'routed', index });
  b.send({ type: 'routed', index: index - 1 });
  await b.ping();
  await expectSilence(a);
  b.send({ type: 'routed', index });
  expect((await a.next()).set.stopping).toEqual([id]);
});

test.each(['is silent', 'hangs up'])('an agent that %s does not hold a stop up for good', async (how) => {
  const { a, b, id, clock, stop } = await served();
  await stop();
  a.send({ type: 'routed', index: (await a.next()).index });
  await expectSilence(a);
  if (how === 'is silent') await clock.advance(maxWithdrawalMs);
  else b.socket.close();
  expect((await a.next()).set.stopping).toEqual([id]);
});

test('a stop of what was never an endpoint is not delayed', async () => {
  const { cluster, a } = await served();
  await cluster.execute((transaction) => submitJob(transaction, { job: systemJob('other', { job: onA }) }));
  await a.next();
  await cluster.execute((transaction) => stopJob(transaction, 'default/other', { purges: false }));
  expect((await a.next()).set.stopping).toHaveLength(1);
});

test('a restarted server sends the same routes, or none to an agent that missed the last frontend going', async () => {
  const { store, b, routes } = await served();
  const second = await testGateway(store);
  expect(await firstFrameOf(second.url, b)).toMatchObject({ type: 'routes', routes });
  await second.cluster.execute((transaction) => transaction.apply([remove('frontends', 'default/web')]));
  expect(await firstFrameOf((await testGateway(store)).url, b)).toMatchObject({ type: 'routes', routes: [] });
});

test('a node gets only the items that its tasks name, and hears when they change', async () => {
  const { cluster, keyring, join } = await testGateway();
  const [a, b] = [await join('a'), await join('b')];
  const put = (path: string, items: Record<string, string>) =>
    cluster.execute((transaction) => putVariable(transaction, keyring, { namespace: 'default', path }, items));
  const envSources: EnvSource[] = [
    { kind: 'item', name: 'USER', path: 'secrets/db', key: 'user', isOptional: false },
    { kind: 'items', prefix: '', path: 'configmaps/later', isOptional: true },
    { kind: 'frontends' },
  ];
  await put('secrets/db', { user: 'app', root: 'hunter2' });
  const job = systemJob('app', { job: onA, task: { envSources } });
  await cluster.execute((transaction) => submitJob(transaction, { job }));
  const db = { path: 'secrets/db', items: { user: 'app' } };
  expect((await a.next()).set.assignments[0].variables).toEqual([db]);

  await put('unrelated', { k: 'v' });
  await expectSilence(a);
  await put('configmaps/later', { k: 'v' });
  expect((await a.next()).set.assignments[0].variables).toEqual([db, { path: 'configmaps/later', items: { k: 'v' } }]);
  await expectSilence(b);

  await cluster.execute((transaction) => putFrontend(transaction, frontend));
  const { set } = [await a.next(), await a.next()].find(({ type }) => type === 'desired');
  expect(set.assignments[0].frontends).toMatchObject([{ name: 'web', ports: [{ port: 80 }, { port: 53 }] }]);
});
