import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { apiAt } from '@roost/cli/client/api';
import type { WireNodePool } from '@roost/shared/wire/pool';
import { allocationOf, block, runJob, seeThrough } from '../site/jobs.ts';
import { type Site, until } from '../site/site.ts';
import type { Wiretap } from './wiretap.ts';

const manifests = `apiVersion: v1
kind: Service
metadata: { name: front }
spec: { selector: { app: front }, ports: [{ port: 80 }] }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: front }
spec: { defaultBackend: { service: { name: front, port: { number: 80 } } } }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: files }
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
`;
const hostConfig = `host_config "greeting" {
  pool = "default"
  file "/etc/motd" { content = "hello" }
}
`;
const pool = 'node_pool "garage" {\n  description = "For tests only"\n}\n';

/** Leaves a record in every table that a lone server has, some in the snapshot and some in the journal. */
export async function fillCluster(site: Site, tap: Wiretap): Promise<{ named: string; session: string }> {
  const { api } = site;
  const Files = Object.entries({ 'front.yaml': manifests, 'greeting.hcl': hostConfig, 'garage.hcl': pool });
  await api.put('/apply', { Set: 'fixtures', Files: Files.map(([Name, Text]) => ({ Name, Text })) });
  await until('the host update', () =>
    tap.lines.some((line) => /"host-report".*"succeeded"/.test(JSON.stringify(line))),
  );
  await api.put('/node/pool/default/steer', { Action: 'upgrade' });
  await api.put('/namespace', { Name: 'shop', Description: 'For tests only' });
  await api.put('/var/nomad/jobs/web', { Items: { password: 'for tests only' } });
  await api.put('/operator/scheduler/configuration', { SchedulerAlgorithm: 'spread' });
  await api.put('/operator/autopilot/configuration', {
    ...(await api.get<object>('/operator/autopilot/configuration')),
    MaxTrailingLogs: 300,
  });
  await api.put('/grants/variables', { JobID: 'web', Path: 'shared' });
  await api.put('/webhook/pager', { URL: 'https://pager.invalid/', Format: 'json', Events: ['node-degraded'] });

  const update = block('update', 'min_healthy_time = "200ms"');
  const text = '{{ with nomadVar "nomad/jobs/web" }}{{ .password }}{{ end }}';
  const task =
    block('template', `data = ${JSON.stringify(text)}`, 'destination = "local/password"') +
    block('identity', 'env = true');
  const script = 'trap "" HUP; echo "release $RELEASE"; exec sleep 3600';
  for (const release of [1, 2]) {
    await seeThrough(
      api,
      (await runJob(api, 'web', { type: 'system', script, release, group: update, task })).DeploymentID,
    );
  }
  await seeThrough(api, (await runJob(api, 'box', { image: 'app:1', group: `${update}anchor "box" {}` })).DeploymentID);
  const never = `datacenters = ["nowhere"]\n${block('periodic', 'crons = ["0 0 0 1 1 * 2099"]')}`;
  await runJob(api, 'yearly', { type: 'batch', job: never });

  while (!existsSync(path.join(site.dataDir('server'), 'store/snapshot.json'))) {
    await api.put('/var/filler', { Items: { text: randomUUID().repeat(80) } });
  }
  await api.stream('/var/filler', 'DELETE').then(buffer, () => {});
  await api.put('/job/yearly/periodic/force');
  const { SecretID: named } = await api.put<{ SecretID: string }>('/acl/token', {
    Name: 'for tests only',
    Role: 'admin',
  });
  const signIn = async (): Promise<string> => {
    const { OneTimeToken } = await api.put<{ OneTimeToken: object }>('/acl/token/onetime');
    return (await api.put<{ Token: { SecretID: string } }>('/acl/token/onetime/exchange', OneTimeToken)).Token.SecretID;
  };
  await apiAt({ ...site.target, token: await signIn() }).delete('/acl/session');
  return { named, session: await signIn() };
}

/** Opens a stream of every kind, and gives the archive of a volume. */
export async function useStreams(site: Site, tap: Wiretap, nodeId: string): Promise<Buffer> {
  const { api } = site;
  const { ID } = await allocationOf(api, 'web');
  const call = async (method: 'GET' | 'PUT' | 'DELETE', route: string, body?: object): Promise<Buffer> => {
    tap.lines.push({ from: 'client', method, path: route, body });
    if (body) return Buffer.from(JSON.stringify(await api.put(route, body)));
    return buffer(await api.stream(route, method));
  };
  await call('GET', `/client/fs/logs/${ID}?task=work&type=stdout&plain=true`);
  for (const verb of ['stat', 'cat']) await call('GET', `/client/fs/${verb}/${ID}?path=work/local/password`);
  await call('GET', `/client/fs/ls/${ID}?path=work/local`);
  await call('GET', `/client/allocation/${ID}/stats`);
  await call('GET', `/client/stats?node_id=${nodeId}`);
  await call('PUT', `/client/allocation/${ID}/signal`, { Signal: 'SIGHUP' });

  const socket = await api.socket({
    path: `/client/allocation/${ID}/exec`,
    query: { task: 'work', tty: false, command: '["cat"]' },
  });
  socket.resume();
  for (const stdin of [{ data: btoa('typed') }, { close: true }]) socket.send(JSON.stringify({ stdin }));
  await once(socket, 'close');
  const follow = await api.stream(`/client/fs/logs/${ID}?task=work&type=stdout&follow=true`);
  await once(
    follow.on('error', () => {}),
    'data',
  );
  follow.destroy();

  const source = path.join(site.folder, 'volume');
  mkdirSync(source);
  writeFileSync(path.join(source, 'rows'), 'for tests only\n');
  const [upload, where] = [randomUUID(), `node_id=${nodeId}&kind=folder`];
  await api.put(
    `/client/upload/${upload}?${where}`,
    execFileSync('tar', ['-cz', '--numeric-owner', '-C', source, '.']),
  );
  await buffer(await api.stream(`/client/volume/files?${where}&upload=${upload}`, 'PUT'));
  const archive = await buffer(await api.stream(`/client/volume/files?${where}`));
  await buffer(await api.stream(`/client/volume/files?${where}`, 'DELETE'));
  await call('PUT', `/client/allocation/${ID}/restart`, {});
  await until('the restart', async () => {
    const { TaskStates } = await api.get<{ TaskStates: { work: { Restarts: number; State: string } } }>(
      `/allocation/${ID}`,
    );
    return TaskStates.work.Restarts > 0 && TaskStates.work.State === 'running';
  });
  tap.garble();
  await until(
    'both errors',
    () => tap.lines.filter((line) => 'frame' in line && line.frame.type === 'error').length >= 2,
  );
  return archive;
}

/** Has a pool upgrade an older agent, and gives that agent's programs.json. */
export async function upgradeAgent(site: Site): Promise<string> {
  const config = path.join(site.folder, 'old.hcl');
  writeFileSync(config, block('client', block('upgrades', 'enabled = true', 'min_healthy_time = "100ms"')));
  await site.startAgent('old', ['--node-pool', 'garage', '--config', config], { program: site.programAs('0.0.1') });
  await site.api.put('/node/pool/garage/steer', { Action: 'upgrade' });
  await until('the upgrade', async () => (await site.api.get<WireNodePool>('/node/pool/garage')).Status.Updated);
  return readFileSync(path.join(site.dataDir('old'), 'programs.json'), 'utf8');
}

/** What the API says of the stored records. Later code may say more, but no less. */
export async function readAnswers({ api }: Site): Promise<Record<string, unknown>> {
  const ofJobs = ['web', 'box'].flatMap((job) =>
    ['', '/versions', '/deployments', '/submission?version=0'].map((rest) => `/job/${job}${rest}`),
  );
  const others = [
    '/job/yearly',
    '/var/nomad/jobs/web',
    '/namespace/shop',
    '/acl/tokens',
    '/grants',
    '/webhooks',
    '/host-configs',
    '/frontends',
  ];
  const answers: Record<string, unknown> = {};
  for (const route of [...ofJobs, ...others]) answers[route] = await api.get(route);
  return answers;
}
