import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { never, readLogs } from '../testing/tasks.ts';
import { answer, mockedDocker } from './testing/mock-engine.ts';

async function made(config, rest = {}, policy = {}) {
  const { openDriver, launchOf, container } = await mockedDocker();
  await (await openDriver({ policy })).create(launchOf(config, rest), never);
  return container().Config;
}

const dns = { servers: ['10.0.0.2'], searches: ['lan'], options: [] };
const memory = (memoryMaxMiB) => ({ resources: { cpuMhz: 100, memoryMiB: 64, memoryMaxMiB } });
const nfs = { type: 'nfs', o: 'addr=nas,rw', device: ':/media' };

test.each([
  [{ capAdd: ['CAP_NET_ADMIN'], capDrop: ['mknod'] }, {}, { CapAdd: ['net_admin'], CapDrop: ['mknod'] }],
  [
    { ulimits: { nofile: '10:20', memlock: '-1' } },
    {},
    {
      Ulimits: [
        { Name: 'nofile', Soft: 10, Hard: 20 },
        { Name: 'memlock', Soft: -1, Hard: -1 },
      ],
    },
  ],
  [
    { devices: [{ hostPath: '/dev/dri', containerPath: '', permissions: '' }] },
    {},
    { Devices: [{ PathOnHost: '/dev/dri', PathInContainer: '/dev/dri', CgroupPermissions: 'rwm' }] },
  ],
  [{ dnsServers: ['10.0.0.3'] }, { dns }, { Dns: ['10.0.0.3'], DnsSearch: ['lan'], DnsOptions: undefined }],
  [{ networkMode: 'container:vpn' }, { dns }, { Dns: undefined }],
  [{}, memory(128), { Memory: 2 ** 27, MemoryReservation: 2 ** 26 }],
  [{}, memory(0), { Memory: undefined, MemoryReservation: 2 ** 26 }],
  [
    { logging: { driver: 'journald', options: { tag: 'a' } } },
    {},
    { LogConfig: { Type: 'journald', Config: { tag: 'a' } } },
  ],
  [
    { logging: { driver: '', options: { 'max-file': '9' } } },
    {},
    { LogConfig: { Type: 'json-file', Config: { 'max-size': '1m', 'max-file': '9' } } },
  ],
])('%j %j reaches the engine', async (config, rest, wanted) => {
  const { HostConfig } = await made(config, rest);
  expect(Object.fromEntries(Object.keys(wanted).map((key) => [key, HostConfig[key]]))).toEqual(wanted);
});

test("port_map publishes a port, on its host network's address", async () => {
  const ports = [{ label: 'http', hostPort: 8000, address: '100.64.0.1' }];
  const { HostConfig } = await made({ portMap: [{ label: 'http', to: 80 }] }, { ports });
  expect(HostConfig.PortBindings['80/tcp']).toEqual([{ HostIp: '100.64.0.1', HostPort: '8000' }]);
});

test('an NFS volume keeps its options, and host volumes their propagation and label', async () => {
  const mounts = [
    { type: 'volume', source: 'media', target: '/m', isReadOnly: false, driver: { name: 'local', options: nfs } },
  ];
  const hostMounts = [
    { source: '/srv/a', target: '/a', isReadOnly: true, propagation: 'host-to-task' },
    { source: '/srv/b', target: '/b', isReadOnly: false, selinuxLabel: 'Z' },
  ];
  const { Mounts, Binds } = (await made({ mounts }, { hostMounts })).HostConfig;
  expect(Mounts.slice(3)).toMatchObject([
    { Source: 'media', VolumeOptions: { DriverConfig: { Name: 'local', Options: nfs } } },
    { Type: 'bind', Source: '/srv/a', Target: '/a', ReadOnly: true, BindOptions: { Propagation: 'rslave' } },
  ]);
  expect(Binds).toEqual(['/srv/b:/b:rw,rprivate,Z']);
});

test("the agent's lists narrow capabilities, runtimes and labels", async () => {
  const policy = { allowedCapabilities: ['chown'], allowedRuntimes: ['runc'], extraLabels: ['job_*'] };
  const { HostConfig, Labels } = await made({}, {}, policy);
  expect(HostConfig.CapDrop).toContain('net_raw');
  expect(HostConfig.CapDrop).not.toContain('chown');
  const nomads = Object.keys(Labels).flatMap((name) => name.split('.nomad.').slice(1));
  expect(nomads).toEqual(['alloc_id', 'job_id', 'job_name']);
  await expect(made({ capAdd: ['KILL'] }, {}, policy)).rejects.toThrow('capability kill. Add it to allow_caps');
  await expect(made({ runtime: 'nvidia' }, {}, policy)).rejects.toThrow('allow_runtimes');
});

test.each([
  [{ ulimits: { nofile: 'many' } }, {}, 'The ulimit nofile is "many"'],
  [{ networkAliases: ['db'] }, { sharedNetwork: 'bridge' }, 'Set network_mode'],
  [{ load: 'missing.tar' }, {}, 'Cannot load the image archive "local/missing.tar"'],
  [{ load: '../../../elsewhere.tar' }, {}, 'leads outside'],
])('%j %j is refused', async (config, rest, words) => {
  await expect(made(config, rest)).rejects.toThrow(words);
});

test('a holder carries what every task asks of the network, but for the ports of a task that has its own', async () => {
  const { engine, driver, launchOf } = await mockedDocker();
  const ports = ['a', 'b'].map((label, index) => ({ label, hostPort: 8000 + index }));
  const web = launchOf({ extraHosts: ['a:10.0.0.1'] }, { sharedNetwork: 'bridge', hostname: 'pod', dns, ports });
  const side = { ...web.config, extraHosts: ['b:10.0.0.2'], sysctls: { 'net.a': '1', 'kernel.b': '2' } };
  const apart = { ...web.config, extraHosts: ['c:10.0.0.3'], networkMode: 'bridge', ports: ['b'] };
  await driver.create({ ...web, groupConfigs: [web.config, side, apart] }, never);
  const [holder, task] = engine.containers.values();
  const { Dns, ExtraHosts, Sysctls, PortBindings } = holder.HostConfig;
  expect([holder.Config.Hostname, Dns, ExtraHosts, Sysctls]).toEqual([
    'pod',
    dns.servers,
    ['a:10.0.0.1', 'b:10.0.0.2'],
    { 'net.a': '1' },
  ]);
  expect(Object.keys(PortBindings)).toEqual(['8000/tcp', '8000/udp']);
  expect([task.HostConfig.Dns, task.HostConfig.ExtraHosts]).toEqual([undefined, undefined]);
});

test.each([
  ['bridge', ['10.213.53.0']],
  ['macvlan', undefined],
])("on a %s network, the agent's resolver becomes %j", async (Driver, wanted) => {
  const { engine, driver, launchOf, container } = await mockedDocker();
  engine.overrides.set('/networks/lan', (response) => answer(response, 200, { Driver }));
  await driver.create(launchOf({ networkMode: 'lan' }, { dns: { ...dns, servers: ['10.213.53.0'] } }), never);
  expect(container().HostConfig.Dns).toEqual(wanted);
});

test('an archive is loaded in place of a pull', async () => {
  const { engine, driver, launchOf, container } = await mockedDocker();
  engine.overrides.set('/images/load', (response) => engine.images.set('app:1', { Id: 'sha256:9' }) && response.end());
  const task = launchOf({ load: 'app.tar' });
  const fetched = await driver.fetch(task.config, { digest: undefined, resolvesTag: false, onProgress() {} }, never);
  writeFileSync(path.join(task.folders.local, 'app.tar'), 'layers');
  await driver.create({ ...task, fetched }, never);
  expect(engine.requests.filter(({ line }) => line.startsWith('POST /images'))).toMatchObject([{ body: 'layers' }]);
  expect(container().Config.Image).toBe('app:1');
});

test('logs that Docker cannot read back say where they went', async () => {
  const { engine, driver, launchOf } = await mockedDocker();
  const task = launchOf({ logging: { driver: 'syslog', options: {} } });
  await driver.create(task, never);
  engine.overrides.set('/logs', (response) => answer(response, 501, { message: 'does not support reading' }));
  await expect(readLogs(driver, task)).rejects.toThrow('logs to syslog');
});

test('a signal reaches a running task, and no other', async () => {
  const { engine, driver, launchOf } = await mockedDocker();
  const task = launchOf();
  await driver.start(task, never);
  await driver.signal(task, 'hup', never);
  expect(engine.requests.at(-1).url).toMatch(/\/kill\?signal=SIGHUP$/);
  await expect(driver.signal(task, 'SIGNOPE', never)).rejects.toThrow('is not a signal');
  await driver.stop(task, never);
  await expect(driver.signal(task, 'SIGHUP', never)).rejects.toThrow('is not running');
});
