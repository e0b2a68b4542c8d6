import { consentsNeededBy } from '@roost/shared/consent';
import { expect, test } from 'vitest';
import { never } from '../testing/tasks.ts';
import { mockedDocker } from './testing/mock-engine.ts';

const front = { name: 'site_front', aliases: ['web'] };
const subnets = [{ cidr: '172.20.0.0/24', gateway: '172.20.0.1' }];
const back = { name: 'site_back', aliases: ['api'], isInternal: true, subnets, ipv4Address: '172.20.0.5' };

test('tasks that ask at once share one network of each name, which goes with the last of them', async () => {
  const { engine, driver, openDriver, launchOf, container } = await mockedDocker();
  const tasks = [launchOf({ networks: [front, back] }), launchOf({ networks: [front] })];
  await Promise.all(tasks.map((task) => driver.create(task, never)));
  const names = () => [...engine.networks.values()].map(({ Name }) => Name).sort();
  expect(names()).toEqual(['site_back', 'site_front']);
  expect([...engine.networks.values()].find(({ Internal }) => Internal).IPAM.Config).toEqual([
    { Subnet: '172.20.0.0/24', Gateway: '172.20.0.1' },
  ]);
  const next = await openDriver();
  await next.list(never);
  await next.start(tasks[0], never);
  expect(engine.containers.get(`web-${tasks[0].allocationId}`).NetworkSettings.Networks).toMatchObject({
    site_front: { Aliases: ['web'] },
    site_back: { Aliases: ['api'], IPAMConfig: { IPv4Address: '172.20.0.5' } },
  });
  await next.remove(tasks[0], never);
  expect([names(), container().HostConfig.NetworkMode]).toEqual([['site_front'], 'site_front']);
  await next.remove(tasks[1], never);
  expect(names()).toEqual([]);
});

test("another's network is used and never removed, and is made again if it has gone by the start", async () => {
  const { engine, driver, launchOf, container } = await mockedDocker();
  const theirs = engine.makeNetwork({ Name: 'site_front' });
  const [first, second] = [1, 2].map(() => launchOf({ networks: [front] }));
  await driver.start(first, never);
  await driver.remove(first, never);
  await driver.create(second, never);
  expect([...engine.networks.values()]).toEqual([theirs]);
  engine.networks.clear();
  await driver.start(second, never);
  expect(container().State.Running).toBe(true);
  expect([container().NetworkSettings.Networks.site_front.NetworkID]).toEqual([...engine.networks.keys()]);
});

test.each([
  [{ name: 'proxy', mustExist: true }, 'The external network "proxy" does not exist'],
  [{ name: 'old', subnets }, 'lacks the subnet 172.20.0.0/24'],
  [{ name: 'old', isInternal: true }, 'is not internal'],
  [{ name: 'lan', subnets: [{ cidr: '192.168.1.0/24' }] }, "holds the node's address 192.168.1.7"],
])('%j is refused', async (network, words) => {
  const { engine, driver, launchOf } = await mockedDocker();
  engine.makeNetwork({ Name: 'old' });
  const task = launchOf({ networks: [{ aliases: [], ...network }] }, { hostAddress: '192.168.1.7' });
  await expect(driver.create(task, never)).rejects.toThrow(words);
  expect(engine.networks.size).toBe(1);
});

test.each([
  [{ subnets: [...subnets, { cidr: 'fd00:1::/64' }] }, []],
  [{ driver: { name: 'bridge', options: { 'com.docker.network.driver.mtu': '1400' } } }, []],
  [{ driver: { name: 'macvlan', options: {} }, mustExist: true }, []],
  [{ driver: { name: 'macvlan', options: {} } }, ['cap:net_admin']],
  [{ driver: { name: '', options: { 'com.docker.network.bridge.name': 'br0' } } }, ['cap:net_admin']],
  [{ subnets: [{ cidr: '198.51.100.0/24' }] }, ['cap:net_admin']],
  [{ subnets: [{ cidr: '10.0.0.0/1' }] }, ['cap:net_admin']],
])('a network with %j needs the consents %j', (network, consents) => {
  expect(consentsNeededBy({ driver: 'docker', image: 'a', networks: [{ ...front, ...network }] })).toEqual(consents);
});
