import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import tls from 'node:tls';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { parsePem, pemOf } from '../packages/control/src/security/certificates.ts';
import { issueServerCertificate } from '../packages/control/src/security/issue.ts';
import { atDate, placements, setDate, taskPids } from './support/host-faults.ts';
import { localCluster } from './support/local-cluster.ts';
import { runningTask } from './support/running-task.ts';
import { serverGroup } from './support/server-group.ts';
import { canSplitNetworks, SplitGroup } from './support/split-group.ts';

/** The year in which the certificate at this port expires. */
async function expiryAt(port: string | number, pem?: Buffer) {
  const socket = tls.connect({ host: '127.0.0.1', port: Number(port), rejectUnauthorized: false, key: pem, cert: pem });
  await once(socket, 'secureConnect');
  const { valid_to } = socket.getPeerCertificate();
  socket.destroy();
  return new Date(valid_to).getUTCFullYear();
}

test('a server starts with an expired certificate, and at a new address; its agent needs only --server', async () => {
  const cluster = await localCluster(['pi']);
  await runningTask(cluster);
  const [before, pids] = [await placements(cluster), taskPids(cluster)];
  await cluster.kill('server');
  const file = path.join(cluster.dataDir('server'), 'server-key.pem');
  const expired = await issueServerCertificate(
    parsePem(cluster.serverFile('ca-key.pem')),
    ['127.0.0.1'],
    new Date(1000),
    'server',
  );
  writeFileSync(file, pemOf(expired));

  const server = cluster.spawn([
    'server',
    '--data-dir',
    cluster.dataDir('server'),
    '--bind',
    '127.0.0.2',
    '--port',
    '0',
  ]);
  await server.says(/^roost agent .*\n/m);
  cluster.url = cluster.serverFile('address');
  expect(new X509Certificate(readFileSync(file)).checkIP('127.0.0.2')).toBe('127.0.0.2');
  await cluster.daemons.get('pi').says('start this agent with --server NEW_ADDRESS');

  await cluster.kill('pi');
  await cluster
    .spawn(['agent', '--data-dir', cluster.dataDir('pi'), '--server', cluster.url, '--allow', 'raw_exec'])
    .says('Connected to');
  expect([await placements(cluster), taskPids(cluster)]).toEqual([before, pids]);
  expect(await cluster.api.get('/nodes')).toMatchObject([{ Name: 'pi', Status: 'ready' }]);
});

describe.skipIf(!(await hasEtcd()))('several servers', { timeout: 180_000 }, () => {
  test("renew their certificates and etcd's while they run, and drop no agent", async () => {
    const group = await serverGroup();
    await group.join('s2');
    await group.kill('server', 'SIGTERM');
    const year = new Date().getUTCFullYear() + 8;
    await atDate(group, '', () => group.boot('server'), `${year}-06-01`);
    const agent = await group.startAgent('pi');
    const [etcdPid, { port }] = [group.etcdPid('server'), new URL(group.url)];
    const [, etcdPort] = /listen-client-urls[=\0]https:\/\/[\d.]+:(\d+)/.exec(
      readFileSync(`/proc/${etcdPid}/cmdline`, 'utf8'),
    );
    const pem = readFileSync(path.join(group.dataDir('server'), 'etcd-member-key.pem'));
    const expiries = async () => [await expiryAt(port), await expiryAt(etcdPort, pem)];
    expect(Math.max(...(await expiries()))).toBeLessThan(year + 3);

    await setDate(group, 'server');
    await expect.poll(expiries).toEqual([year + 10, year + 10]);
    await runningTask(group);
    expect(group.etcdPid('server')).toBe(etcdPid);
    expect(agent.output.split('Connected to')[1]).not.toContain('Not connected');
    expect(await group.roles()).toEqual({ server: 'voter', s2: 'standby' });
  });

  test.skipIf(!canSplitNetworks())('follow one that gets a new address while it runs', async () => {
    const group = new SplitGroup();
    onTestFinished(() => group.close());
    group.bind = '0.0.0.0';
    await group.assemble();
    const pids = taskPids(group);
    const moved = await group.leader();
    const other = group.running.find((name) => name !== moved);

    group.readdress(moved, '192.0.2.99');
    const ROOST_CACERT = path.join(group.dataDir('server'), 'ca.pem');
    const env = { ROOST_ADDR: 'https://192.0.2.99:4646', ROOST_TOKEN: group.serverFile('admin.token'), ROOST_CACERT };
    const members = async () => (await group.spawn(['server', 'members'], { env }).done).output;
    expect(await members()).not.toMatch(/certificate/i);
    await expect.poll(members, { timeout: 60_000, interval: 500 }).toMatch(/192\.0\.2\.99 .*alive/);
    await group.votersAre(group.running, other);
    expect(await members()).not.toMatch(/failed/);
    expect(taskPids(group)).toEqual(pids);
  });
});
