import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { startUpstream } from '../packages/agent/src/discovery/testing/upstream.ts';
import { whyNoEngine } from '../packages/agent/src/drivers/docker/testing/real-engine.ts';
import { freePorts } from './support/free-ports.ts';
import { localCluster } from './support/local-cluster.ts';

// This changes the firewall of the engine's host, so that must be a throwaway one.
const isSkipped = (await whyNoEngine()) || !process.env.IN_VM;

const shell = async (script: string) => (await promisify(execFile)('sh', ['-c', script])).stdout;
const networks = ['bridge', 'roost-dns-test', 'host'];
const task = (network: string) => `
  task "${network}" {
    driver = "docker"
    config {
      image        = "busybox:1.36"
      args         = ["sleep", "3600"]
      network_mode = "${network}"
    }
    resources { memory = 32 }
  }`;
const job = `job "names" {
  group "names" {
    service {
      name    = "db"
      address = "192.0.2.7"
    }
    ${networks.map(task).join('')}
  }
}`;

test.skipIf(isSkipped)('containers on each kind of network resolve a service while another holds port 53', async () => {
  const cluster = await localCluster([]);
  await shell('docker network create roost-dns-test');
  const holder = (await shell('docker run -d -p 53:53/udp -p 53:53/tcp busybox:1.36 sleep 3600')).trim();
  const gateway = (await shell(`docker inspect -f '{{.NetworkSettings.Networks.bridge.Gateway}}' ${holder}`)).trim();
  const port = await freePorts(1);
  onTestFinished((await startUpstream({ address: gateway, port }, '203.0.113.1')).close);
  const config = `client { dns_upstreams = ["${gateway}:${port}"] }
    plugin "docker" {\n config { endpoint = "${process.env.DOCKER_HOST}" }\n}`;
  await cluster.startAgent('a', ['--config', cluster.write('agent.hcl', config), '--routing', 'on']);
  const { ID } = await cluster.node('a');
  const containers = `docker ps -q --filter label=roost.node_id=${ID}`;
  onTestFinished(async () => {
    await cluster.kill('a');
    await shell(`docker rm -f ${holder} $(${containers} -a); docker network rm roost-dns-test`);
    await shell(`nft delete table ip roost_dns_${ID.slice(0, 8)}; ip route flush table local root 10.213.53.0/24`);
  });
  expect(await cluster.cli('job', 'run', '-detach', cluster.write('names.hcl', job))).toMatchObject({ code: 0 });

  const lookUp = (name: string) =>
    shell(
      `for id in $(${containers}); do docker exec $id nslookup -type=a ${name} | grep -m1 '^Address: '; done; true`,
    );
  await expect.poll(() => lookUp('db.service.consul')).toBe('Address: 192.0.2.7\n'.repeat(3));
  await cluster.kill('a');
  await expect.poll(() => lookUp('example.org')).toBe('Address: 203.0.113.1\n'.repeat(3));
});
