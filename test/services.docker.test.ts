import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { whyNoEngine } from '../packages/agent/src/drivers/docker/testing/real-engine.ts';
import { localCluster } from './support/local-cluster.ts';

// This changes the firewall of the engine's host, so that must be a throwaway one.
const isSkipped = (await whyNoEngine()) || !process.env.IN_VM;

const shell = async (script: string) => (await promisify(execFile)('sh', ['-c', script])).stdout;

const deployment = (name: string, container: string) => `
apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name} }
spec:
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec:
      terminationGracePeriodSeconds: 2
      containers: [{ name: ${name}, ${container} }]
---`;

const web = (tag: string) => {
  const probe = 'readinessProbe: { httpGet: { port: 80 }, periodSeconds: 1, timeoutSeconds: 30 }';
  return deployment(
    'web',
    `image: "busybox:${tag}", args: [httpd, -f, -h, /www], ports: [{ containerPort: 80 }], ${probe}`,
  );
};
const load = 'while :; do wget -qO- $WEB_SERVICE_HOST:$WEB_SERVICE_PORT || echo failed; usleep 100000; done';
const client = deployment('client', `image: "busybox:1.36", args: [sh, -c, "${load}"]`);
const service = `
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { selector: { app: web }, ports: [{ port: 8080, targetPort: 80 }] }
`;

test.skipIf(isSkipped)('a Service drops no request through a rolling update and a kill -9 of the agent', async () => {
  const cluster = await localCluster([]);
  const config = cluster.write(
    'agent.hcl',
    `plugin "docker" {\n config { endpoint = "${process.env.DOCKER_HOST}" }\n}`,
  );
  await cluster.startAgent('a', ['--config', config, '--routing', 'on']);
  const roost = async (...args: string[]) => expect(await cluster.cli(...args)).toMatchObject({ code: 0 });
  const containers = `docker ps -a --filter label=roost.node_id=${(await cluster.node('a')).ID}`;
  // A dead agent's table would take the queries of the next test's containers.
  const dnsTable = `roost_dns_${(await cluster.node('a')).ID.slice(0, 8)}`;
  onTestFinished(async () => {
    await cluster.kill('a');
    await shell(`nft add table ip ${dnsTable}; nft delete table ip ${dnsTable}`);
    await shell('ip route flush table local root 10.213.53.0/24');
  });
  const answers = () => shell(`docker logs $(${containers} -qf name=^client-) | uniq`);

  await roost('apply', '-f', cluster.write('web.yaml', web('1.36') + service));
  await roost('rollout', 'status', 'deployment/web');
  await roost('apply', '-f', cluster.write('client.yaml', client));
  await expect.poll(answers).toBe('1.36\n');
  await roost('apply', '-f', cluster.write('web.yaml', web('1.37') + service));
  await cluster.kill('a');
  await cluster.startAgent('a');
  await roost('rollout', 'status', 'deployment/web');
  await expect.poll(() => shell(`${containers} -qf status=running | wc -l`)).toBe('4\n');
  expect(await answers()).toMatch(/^(1\.3[67]\n)+1\.37\n$/);

  await roost('delete', '-f', 'web.yaml', '-f', 'client.yaml');
  // The table for DNS stays for as long as the agent does.
  const leftovers = `${containers} -qf name=roost-network; nft list tables | sed /roost_dns_/d`;
  await expect.poll(() => shell(leftovers)).toBe('');
});
