import { expect, test } from 'vitest';
import { StartBlocked } from '../drivers/driver.ts';
import { type AssignmentPatch, assignment, httpCheck, noRestarts, service, task } from '../testing/assignments.ts';
import { fakeNode } from '../testing/fake-node.ts';

async function running(patch: AssignmentPatch, arrange = (_: Awaited<ReturnType<typeof fakeNode>>) => {}) {
  const node = await fakeNode();
  node.docker.address = '172.20.0.5';
  node.consents = ['privileged'];
  arrange(node);
  const web = assignment({ type: 'service', ...patch });
  await node.desire([web]);
  return { node, web };
}

test('a task that may complete is tried until it succeeds, is healthy at once, and never runs again', async () => {
  const { node, web } = await running({ group: { mayComplete: true } });
  await node.crash(web);
  await node.wait(15_000);
  await node.finish(web);
  const complete = node.sent.find(({ phase }) => phase === 'complete');
  expect(complete?.verdict).toEqual({ trial: 0, isHealthy: true });
  for (const reboots of [false, true]) {
    await node.restart({ reboots });
    await node.wait(3_600_000);
    expect([node.report(web), node.docker.get(web.id).starts]).toEqual([complete, 2]);
  }
});

test('one that a reboot cuts short runs again, and one that fails is unhealthy', async () => {
  const { node, web } = await running({ group: { mayComplete: true }, tasks: [task({ restart: noRestarts })] });
  await node.crash(web, { exitCode: 0, wasInterrupted: true });
  await node.wait(1000);
  expect(node.docker.get(web.id).starts).toBe(2);
  await node.crash(web);
  expect(node.report(web)).toMatchObject({ phase: 'failed', verdict: { isHealthy: false } });
});

test('a long wait in prepared uses none of the deadline, and then the HEALTHCHECK decides', async () => {
  const { node, web } = await running({ intent: 'prepare' });
  await node.wait(3_600_000);
  await node.desire([{ ...web, intent: 'run' }]);
  node.docker.setHealth(web.id, 'pending');
  await node.wait(280_000);
  expect(node.report(web)).toMatchObject({ isPassing: false, verdict: undefined });
  node.docker.setHealth(web.id, 'passing');
  await node.wait(10_000);
  expect(node.report(web)).toMatchObject({ isPassing: true, verdict: { isHealthy: true } });
});

test('a blocked start says why once, and uses neither a restart nor the deadline', async () => {
  const { node, web } = await running({ tasks: [task({ restart: noRestarts })] }, ({ docker }) => {
    docker.startError = new StartBlocked('the container "db" is in the way');
  });
  const [reports, writes] = [node.sent.length, node.writes];
  await node.wait(600_000);
  expect(node.report(web)?.reason).toBe('task "main" is waiting to start: the container "db" is in the way');
  expect([node.sent.length, node.writes]).toEqual([reports, writes]);
  node.docker.startError = undefined;
  await node.wait(12_000);
  expect(node.report(web)).toMatchObject({ reason: undefined, verdict: { isHealthy: true }, tasks: [{ restarts: 0 }] });
});

test('with no expansion, every value is text', async () => {
  const text = '${NOMAD_DC} ${A} $(A) $$';
  const config = { driver: 'docker', image: 'x', args: [text], labels: { [text]: text } } as const;
  const written = { config, env: { A: 'x', B: text }, user: text };
  const { node, web } = await running({ tasks: [task({ ...written, expansion: 'none' })] });
  expect(node.docker.get(web.id).launch).toMatchObject(written);
});

test('a plain container is told of no folder that it lacks, and keeps what it sets itself', async () => {
  const config = { driver: 'docker', image: 'x', isPlain: true, args: ['${NOMAD_NAMESPACE}'] } as const;
  const { node, web } = await running({ tasks: [task({ config, env: { NOMAD_REGION: 'eu' } })] });
  const { launch } = node.docker.get(web.id);
  expect(Object.keys(launch.env).filter((name) => /_DIR|NAMESPACE/.test(name))).toEqual([]);
  expect(launch).toMatchObject({ env: { NOMAD_REGION: 'eu', NOMAD_ALLOC_ID: web.id }, config: { args: ['default'] } });
});

test("search domains without servers go with the agent's resolver", async () => {
  const dns = { servers: [], searches: ['default.svc.cluster.local'], options: ['ndots:5'] };
  const { node, web } = await running({ group: { dns } }, (each) => Object.assign(each, { resolver: '172.17.0.1' }));
  expect(node.docker.get(web.id).launch.dns).toEqual({ ...dns, servers: ['172.17.0.1'] });
});

const bridge = { name: 'app', aliases: [] };
const macvlan = { ...bridge, driver: { name: 'macvlan', options: {} } };
test.each([
  ['a published port', bridge, 'http', {}, '127.0.0.1:8080', '127.0.0.1:8080'],
  ['a port that is not published', bridge, '81', {}, '172.20.0.5:81', '172.20.0.5:81'],
  ['a macvlan', macvlan, 'http', {}, '172.20.0.5:80', '172.20.0.5:80'],
  ['every address', bridge, 'http', { address: '0.0.0.0' }, '127.0.0.1:8080', '127.0.0.1:8080'],
  ['one address', bridge, 'http', { address: '127.0.0.9' }, '127.0.0.9:8080', '127.0.0.9:8080'],
  ['udp alone', bridge, 'http', { protocol: 'udp' }, '127.0.0.1:8080', '172.20.0.5:80'],
])('the service and the check of %s', async (_, network, port, traits, listed, checked) => {
  const config = { driver: 'docker', image: 'x', networks: [network] } as const;
  const { node, web } = await running({
    tasks: [task({ config, services: [{ ...service(httpCheck()), port }] })],
    ports: [{ label: 'http', hostPort: 8080, to: 80, ...traits }],
  });
  await node.wait(1000);
  const [entry] = node.report(web).services;
  const { lastEndpoint } = node;
  expect([`${entry.address}:${entry.port}`, `${lastEndpoint.host}:${lastEndpoint.port}`]).toEqual([listed, checked]);
});
