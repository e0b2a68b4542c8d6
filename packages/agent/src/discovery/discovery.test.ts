import dgram from 'node:dgram';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { systemClock } from '@roost/shared/clock';
import dns from 'dns-packet';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePorts } from '../../../../test/support/free-ports.ts';
import { scratchFolder } from '../testing/scratch-folder.ts';
import { HostNetwork } from './dns/host-network.ts';
import { instance, nodes, openDiscovery } from './testing/small-cluster.ts';
import { startUpstream } from './testing/upstream.ts';

const catalog = [
  instance('web', { port: 8001, tags: ['v1.2', 'Blue'] }),
  instance('web', { port: 8002, node: nodes[1] }),
  instance('web', { address: '192.0.2.99', isHealthy: false, tags: ['sick'] }),
  instance('six', { address: '2001:db8::6' }),
  instance('nas', { address: 'nas.example.org' }),
];

/** The first of its upstream servers is dead. */
async function agentWith(instances) {
  const first = await freePorts(4);
  const [listener, consulApi, dead, alive] = [0, 1, 2, 3].map((at) => ({ address: '127.0.0.1', port: first + at }));
  const upstream = await startUpstream(alive, '203.0.113.1');
  onTestFinished(upstream.close);
  const settings = { dns: listener, consulApi, dnsUpstreams: [listener, dead, alive] };
  const { discovery, publish } = await openDiscovery(instances, { settings, dataDir: scratchFolder() });
  onTestFinished(() => discovery.close());
  const resolver = new Resolver({ tries: 1, timeout: 5000 });
  resolver.setServers([`127.0.0.1:${first}`]);
  const addressesOf = (name) =>
    resolver.resolve4(name).then(
      (all) => all.sort().join(),
      (error) => error.code,
    );
  const get = (route, init?) => globalThis.fetch(`http://127.0.0.1:${consulApi.port}/v1/${route}`, init);
  return { resolver, addressesOf, get, publish, upstream, settings };
}

describe('DNS', () => {
  test("Kubernetes' names give a Service's address", async () => {
    const { resolver, addressesOf } = await agentWith(catalog);
    const expected = {
      'web.lab': '10.213.0.1',
      'db-0.db.lab': '10.213.0.2',
      'alias.lab': '10.213.0.1',
      'nas.lab': '203.0.113.1',
      'loop.lab': 'ENOTFOUND',
      'web.default': 'ENOTFOUND',
      'www.web.lab': 'ENOTFOUND',
    };
    for (const [name, to] of Object.entries(expected))
      expect(await addressesOf(`${name}.svc.cluster.local`), name).toBe(to);
    expect(await resolver.resolveSrv('_http._tcp.web.lab.svc.cluster.local')).toMatchObject([{ port: 80 }]);
  });

  test("Consul's names give the healthy instances, and are never forwarded", async () => {
    const { resolver, addressesOf, upstream } = await agentWith(catalog);
    const expected = {
      'web.service.roost': '192.0.2.11,192.0.2.12',
      'WEB.Service.Consul.': '192.0.2.11,192.0.2.12',
      'web.service.shed.consul': '192.0.2.12',
      'blue.web.service.consul': '192.0.2.11',
      'v1.2.web.service.home.consul': '192.0.2.11',
      'pi-1.lan.node.consul': '192.0.2.11',
      'pi-2.node.shed.roost': '192.0.2.12',
      'pi-2.node.home.roost': 'ENOTFOUND',
      'sick.web.service.consul': 'ENOTFOUND',
      'db.service.consul': 'ENOTFOUND',
      'six.service.consul': 'ENODATA',
      'service.consul': 'ENODATA',
    };
    for (const [name, addresses] of Object.entries(expected)) expect(await addressesOf(name), name).toBe(addresses);
    expect(await resolver.resolve6('six.service.roost', { ttl: true })).toEqual([{ address: '2001:db8::6', ttl: 0 }]);

    const endpointsOf = async (service) =>
      Promise.all(
        (await resolver.resolveSrv(service)).map(async ({ name, port }) => `${await addressesOf(name)}:${port}`),
      );
    for (const name of ['web.service.consul', '_web._tcp.service.consul', '_web._tcp.roost']) {
      expect((await endpointsOf(name)).sort()).toEqual(['192.0.2.11:8001', '192.0.2.12:8002']);
    }
    expect(await endpointsOf('_web._blue.service.home.consul')).toEqual(['192.0.2.11:8001']);
    expect(await resolver.resolve6((await resolver.resolveSrv('six.service.roost'))[0].name)).toEqual(['2001:db8::6']);
    expect(upstream.asked).toEqual([]);
  });

  test('an answer too long for UDP is cut and marked, whole over TCP, and in a new order each time', async () => {
    const many = Array.from({ length: 200 }, (_, at) => instance('web', { address: `198.51.100.${at}` }));
    const { resolver, settings } = await agentWith(many);
    const [first, second] = [
      await resolver.resolve4('web.service.roost'),
      await resolver.resolve4('web.service.roost'),
    ];
    expect(new Set(first).size).toBe(200);
    expect(second).not.toEqual(first);

    const client = dgram.createSocket('udp4');
    onTestFinished(() => void client.close());
    const query = dns.encode({ type: 'query', id: 7, questions: [{ name: 'web.service.roost', type: 'A' }] });
    for (const message of [Buffer.alloc(0), query.subarray(0, 20), query])
      client.send(message, settings.dns.port, '127.0.0.1');
    const [reply] = await once(client, 'message');
    expect(reply.length).toBeLessThanOrEqual(512);
    expect(dns.decode(reply)).toMatchObject({ id: 7, flag_tc: true, answers: { length: 14 } });
  });

  test('other names go to the first upstream server that works, and fail when none does', async () => {
    const { addressesOf, upstream } = await agentWith(catalog);
    for (const name of ['myconsul', 'big.example', 'nas.service.consul'])
      expect(await addressesOf(name)).toBe('203.0.113.1');
    expect(upstream.asked).toEqual(['udp myconsul', 'udp big.example', 'tcp big.example', 'udp nas.example.org']);
    const alone = await agentWith(catalog);
    alone.settings.dnsUpstreams.pop();
    expect(await alone.addressesOf('example.org')).toBe('ESERVFAIL');
  });

  test('an agent that has not heard from a server does not claim that a name is absent', async () => {
    const { addressesOf, get } = await agentWith(undefined);
    const [address, { status }] = await Promise.all([addressesOf('web.service.roost'), get('catalog/services')]);
    expect([address, status]).toEqual(['ESERVFAIL', 503]);
  });

  test('a port that is taken stops the agent, and names the flag', async () => {
    const { settings } = await agentWith([]);
    const opened = openDiscovery([], { settings, dataDir: scratchFolder() });
    await expect(opened).rejects.toMatchObject({ hint: expect.stringContaining('--dns') });
  });

  test("the host's resolvers are used as they are, except for this agent, and the fallback lies behind a stub", () => {
    const root = scratchFolder();
    const write = (file, text) => {
      mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
      writeFileSync(path.join(root, file), text);
    };
    write('etc/resolv.conf', '\uFEFFnameserver\t127.0.0.53\r\n# nameserver 192.0.2.9\r\nnameserver 10.213.53.0');
    write('run/systemd/resolve/resolv.conf', 'nameserver fe80::1%eth0\nnameserver 192.0.2.1\n');
    for (const port of ['vmbr0/brif/eno1', 'vmbr0/brif/veth1', 'apps/brif/veth2']) write(`sys/class/net/${port}`, '');
    const on = (address) => [{ address, cidr: `${address}/24` }];
    const host = new HostNetwork(systemClock, {
      root,
      interfaces: () => ({ vmbr0: on('192.0.2.5'), apps: on('172.18.0.1') }),
    });
    const upstreams = host.upstreams(undefined, undefined);
    expect(upstreams).toEqual([{ address: '127.0.0.53', port: 53 }]);
    expect(host.upstreams(undefined, { address: '0.0.0.0', port: 53 })).toEqual([]);
    expect(host.fallback(upstreams)).toEqual({ address: '192.0.2.1', port: 53 });
    const clients = ['192.0.2.5', '192.0.2.6', '172.18.0.9', '::ffff:127.0.0.1', '2001:db8::1'];
    expect(clients.filter((client) => host.isLocal(client))).toEqual(['192.0.2.5', '172.18.0.9', '::ffff:127.0.0.1']);
  });
});

describe("Consul's routes", () => {
  test('they select by health, tag, datacenter and node meta', async () => {
    const { get } = await agentWith(catalog);
    const json = async (route): Promise<any> => (await get(route)).json();
    const ports = async (query) => (await json(`health/service/web?${query}`)).map(({ Service }) => Service.Port);
    const queries = ['', 'passing', 'tag=blue&tag=v1.2', 'dc=shed', 'node-meta=disk:ssd&passing=1'];
    expect(await Promise.all(queries.map(ports))).toEqual([[8001, 8002, 80], [8001, 8002], [8001], [8002], [8001]]);
    expect(await json('catalog/services')).toEqual({ web: ['v1.2', 'Blue', 'sick'], six: [], nas: [] });
    expect(await json('catalog/service/six')).toMatchObject([{ Address: '192.0.2.11', ServiceAddress: '2001:db8::6' }]);
    expect(await json('health/state/critical')).toMatchObject([{ ServiceID: catalog[2].id, Status: 'critical' }]);
    expect(await json('catalog/datacenters')).toEqual(['home', 'shed']);
    expect(await json('agent/self')).toMatchObject({ Config: { Datacenter: 'home', NodeName: 'Pi-1.lan' } });
  });

  test('a query with the latest index waits for a change, or for its time', async () => {
    const { get, publish } = await agentWith(catalog);
    const indexOf = (response) => Number(response.headers.get('X-Consul-Index'));
    const index = indexOf(await get('catalog/services'));
    const blocked = get(`catalog/services?index=${index}`);
    expect(indexOf(await get(`catalog/services?index=${index}&wait=200ms`))).toBe(index);
    publish([instance('db')]);
    expect(indexOf(await blocked)).toBeGreaterThan(index);
    expect(await (await blocked).json()).toEqual({ db: [] });
  });

  test.each([
    ['GET', 'kv/traefik', 501, 'serves only GET on /v1/catalog/services'],
    ['PUT', 'catalog/services', 501, 'serves only GET'],
    ['GET', 'catalog/services?filter=a', 400, 'no "filter"'],
    ['GET', 'catalog/services?index=1&wait=soon', 400, 'such as 30s'],
    ['GET', 'catalog/service/%zz', 400, 'has a %'],
  ])('%s %s is refused', async (method, route, status, reason) => {
    const response = await (await agentWith(catalog)).get(route, { method });
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(reason)]);
  });
});
