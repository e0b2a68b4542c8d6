import { expect, test } from 'vitest';
import { atDate, cutPower, placements, serviceJob, setDate, taskPids } from './support/host-faults.ts';
import { localCluster } from './support/local-cluster.ts';
import { runningTask } from './support/running-task.ts';

const epoch = '1970-01-01T00:00:10Z';

test('a host that boots in 1970 with no server runs its tasks, joins, and takes the leap to today calmly', async () => {
  const cluster = await localCluster(['pi']);
  const job = serviceJob(1, {
    script: 'cat "$NOMAD_TASK_DIR/greeting" && exec sleep 600',
    group: 'disconnect {\n stop_on_client_after = "1h"\n }',
    task: 'template {\n data = "hello {{ timestamp }}"\n destination = "local/greeting"\n }',
  });
  const id = await runningTask(cluster, job);
  const before = await placements(cluster);
  await cutPower(cluster, 'server', 'pi');
  const cutAtMs = Date.now();

  const offline = atDate(cluster, epoch, () => cluster.spawnAgent('pi'));
  await offline.says('The task has started');
  await expect.poll(() => taskPids(cluster)).toHaveLength(1);
  const pids = taskPids(cluster);
  // Its next start knows the date, and finds an outage on record that began in 1970.
  await cluster.kill('pi');
  await cluster.spawnAgent('pi').says('Not connected');
  await cluster.kill('pi');
  const agent = atDate(cluster, epoch, () => cluster.spawnAgent('pi'));
  await cluster.startServer();
  await agent.says('Connected to');
  expect(taskPids(cluster)).toEqual(pids);

  const events = async () => (await cluster.api.get<any>(`/allocation/${id}`)).TaskStates.serve.Events;
  await expect.poll(async () => (await events()).at(-1).Time / 1e6).toBeGreaterThan(cutAtMs);
  expect((await events()).filter(({ Time }) => Time / 1e6 < cutAtMs - 3_600_000)).toEqual([]);

  await setDate(cluster, 'pi');
  const other = serviceJob(1, { name: 'other' });
  expect((await cluster.cli('job', 'run', cluster.write('other.hcl', other))).code).toBe(0);
  expect(await placements(cluster)).toEqual(expect.arrayContaining(before));
  expect(taskPids(cluster)).toEqual(expect.arrayContaining(pids));
  expect((await cluster.cli('alloc', 'logs', id)).stdout).toMatch(/^(hello 20\d\d-[\d:TZ-]+){2}$/);
}, 120_000);

test('a server that boots in 1970 revives no token, and the leap to a later date fails no deployment', async () => {
  const cluster = await localCluster(['pi']);
  const order = { Name: 'brief', Type: 'management', ExpirationTTL: 1e9 };
  const { SecretID } = await cluster.api.put<any>('/acl/token', order);
  const withToken = async () =>
    (await cluster.spawn(['job', 'status'], { env: { ROOST_TOKEN: SecretID } }).done).output;
  await expect.poll(withToken).toContain('expired');
  const slow = serviceJob(1).replace('"200ms"', '"4m"');
  expect((await cluster.cli('job', 'run', '-detach', cluster.write('slow.hcl', slow))).code).toBe(0);
  await expect.poll(() => placements(cluster)).toEqual([expect.stringContaining('running')]);
  const pids = taskPids(cluster);

  await cluster.kill('server');
  const server = await atDate(cluster, epoch, () => cluster.startServer(), '2082-01-01');
  await server.says('does not know the date');
  await server.says('A node has connected');
  expect(await withToken()).toContain('expired');

  await setDate(cluster, 'server');
  await cluster.api.put(`/node/${(await cluster.node('pi')).ID}/eligibility`, { Eligibility: 'ineligible' });
  await server.says('The clock has been set to 2082');
  const deployment = await cluster.api.get<any>('/job/web/deployment');
  expect(deployment).toMatchObject({ Status: 'running' });
  expect(deployment.TaskGroups.main.RequireProgressBy).toMatch(/^2082-01-01T00:/);
  expect(taskPids(cluster)).toEqual(pids);
}, 120_000);
