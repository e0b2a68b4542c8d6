import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { withConfined } from '../packages/agent/src/runner/confined-path.ts';
import { serveHttp } from '../packages/agent/src/testing/real-folders.ts';
import { localCluster } from './support/local-cluster.ts';

const stay = 'while :; do sleep 0.05; done';
const value = '{{ with nomadVar "nomad/jobs/app" }}{{ .value }}{{ end }}';
const template = (destination: string, data: string, rest = '') =>
  `template {\n destination = "${destination}"\n data = ${JSON.stringify(data)}\n splay = "10ms"\n ${rest}\n}\n`;
const task = (name: string, script: string, rest = '') => `task "${name}" {
  driver = "raw_exec"
  config {
    command = "/bin/sh"
    args    = ["-c", ${JSON.stringify(script)}]
  }
  ${rest}
}\n`;

async function story() {
  const cluster = await localCluster(['a']);
  const log = `${cluster.folder}/log`;
  const submit = (group: string, name = 'app', ...flags: string[]) => {
    const policies = 'update { min_healthy_time = "100ms" }\n restart {\n attempts = 0\n mode = "fail"\n}';
    const job = `job "${name}" {\n group "g" {\n ${policies}\n ${group.replaceAll('LOG', log)}\n}\n}`;
    return cluster.cli('job', 'run', ...flags, cluster.write('job.hcl', job));
  };
  const allocations = () => cluster.api.get<any[]>('/job/app/allocations');
  return {
    cluster,
    allocations,
    run: async (...job: Parameters<typeof submit>) => expect(await submit(...job)).toMatchObject({ code: 0 }),
    put: (value: string) => cluster.api.put('/var/nomad/jobs/app', { Items: { value } }),
    lines: () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []),
    events: async () => JSON.stringify((await allocations()).map(({ TaskStates }) => TaskStates)),
  };
}

test('templates wait for their variable, follow each change_mode, and render with no server', async () => {
  const { cluster, run, put, lines, events, allocations } = await story();
  const script = 'change_script {\n command = "/bin/sh"\n args = ["-c", "echo script $(cat local/v) >> LOG"]\n}';
  const tasks = [
    task('env', `echo env $V \${V} >> LOG; ${stay}`, template('secrets/env', `V=${value}`, 'env = true')),
    task(
      'signal',
      `trap 'echo signal $(cat local/v) >> LOG' HUP; ${stay}`,
      template('local/v', value, 'change_mode = "signal"\n change_signal = "SIGHUP"'),
    ),
    task('script', stay, template('local/v', value, `change_mode = "script"\n ${script}`)),
    task('noop', `echo noop $(cat local/v) >> LOG; ${stay}`, template('local/v', value, 'change_mode = "noop"')),
  ];
  await run(tasks.join(''), 'app', '-detach');
  await expect.poll(events).toMatch(/is waiting.*for the variable.*nomad\/jobs\/app/);
  expect(cluster.processes()).toEqual([]);

  await put('one');
  await expect.poll(() => lines().sort()).toEqual(['env one one', 'noop one']);
  await expect.poll(allocations).toMatchObject([{ DeploymentStatus: { Healthy: true } }]);
  await put('two');
  await expect.poll(() => lines().slice(2).sort()).toEqual(['env two two', 'script two', 'signal two']);
  await expect.poll(allocations).toMatchObject([{ TaskStates: { env: { State: 'running', Restarts: 1 } } }]);

  // An agent that comes back finds nothing changed, and does nothing.
  await cluster.kill('a');
  await cluster.startAgent('a');
  await put('three');
  await expect.poll(() => lines().slice(5).sort()).toEqual(['env three three', 'script three', 'signal three']);

  await Promise.all([cluster.kill('server'), cluster.kill('a', 'SIGTERM')]);
  const shells = cluster.processes().filter(({ env }) => ['env', 'noop'].includes(env.NOMAD_TASK_NAME));
  execSync(`kill -9 ${shells.map(({ pid }) => pid).join(' ')} || true`, { stdio: 'ignore' });
  cluster.spawnAgent('a');
  await expect.poll(() => lines().slice(8).sort(), { timeout: 20_000 }).toEqual(['env three three', 'noop three']);
});

test('a template follows a service, and an update whose template cannot render stops nothing', async () => {
  const { cluster, run, allocations, lines, events } = await story();
  const app = (data: string) =>
    task('web', `echo "[$(cat local/db)]" >> LOG; exec sleep 600`, template('local/db', data));
  await run(app('{{ range nomadService "db" }}{{ .Port }}{{ end }}'));
  await run(
    `network {\n port "db" {}\n}\n service {\n name = "db"\n port = "db"\n}\n${task('db', 'exec sleep 600')}`,
    'db',
  );
  const port = cluster.processes().find(({ env }) => env.NOMAD_PORT_db).env.NOMAD_PORT_db;
  await expect.poll(lines).toEqual(['[]', `[${port}]`]);

  const pids = () => cluster.processes().map(({ pid }) => pid);
  const before = pids();
  await run(app('fine\n{{ index (nomadService "db") 5 }}'), 'app', '-detach');
  await expect.poll(events).toMatch('cannot render the template for local/db: line 2');
  await expect.poll(allocations).toContainEqual(expect.objectContaining({ JobVersion: 1, ClientStatus: 'failed' }));
  expect(pids()).toEqual(before);
  expect(lines()).toHaveLength(2);
});

test('an artifact is fetched once, and templates see it, a prestart task and a sticky disk', async () => {
  const { cluster, run, lines } = await story();
  execSync(`echo 'v{{ env "RELEASE" }}' > in.tpl; tar czf app.tgz in.tpl`, { cwd: cluster.folder });
  let downloads = 0;
  const origin = await serveHttp((_, response) => {
    downloads += 1;
    response.end(readFileSync(`${cluster.folder}/app.tgz`));
  });
  const files = `artifact { source = "${origin}/app.tgz" }
    template {\n source = "local/in.tpl"\n destination = "local/out"\n}
    ${template('local/key', '{{ file "../alloc/key" }}')}`;
  const group = (release: number) =>
    [
      'ephemeral_disk { sticky = true }\n',
      task('init', `echo key${release} > ../alloc/key`, 'lifecycle { hook = "prestart" }'),
      task(
        'web',
        'echo $(cat local/out local/key) >> local/all; cp local/all LOG; exec sleep 600',
        `env { RELEASE = ${release} }\n ${files}`,
      ),
    ].join('');
  await run(group(1));
  await cluster.kill('a');
  await cluster.startAgent('a');
  await run(group(2));
  await expect.poll(lines).toEqual(['v1 key1', 'v2 key2']);
  expect(downloads).toBe(2);
});

test("a link that one task plants takes no other task's template outside", async () => {
  const { cluster, run, events } = await story();
  const outside = `${cluster.folder}/outside`;
  mkdirSync(outside);
  const plant = task('init', `ln -s ${outside} ../alloc/out; touch ../alloc/key`, 'lifecycle { hook = "prestart" }');
  await run(plant + task('web', stay, template('../alloc/out/file', '{{ file "../alloc/key" }}')), 'app', '-detach');
  await expect.poll(events).toMatch('leads outside');
  expect(readdirSync(outside)).toEqual([]);
});

test('a task with an identity reads its variable through api.sock, across a restart of its agent', async () => {
  const { cluster, run, put } = await story();
  await put('one');
  await run(task('web', 'exec sleep 600', 'identity {\n env = true\n file = true\n}'));
  const [{ env }] = cluster.processes();
  expect(readFileSync(`${env.NOMAD_SECRETS_DIR}/nomad_token`, 'utf8')).toBe(env.NOMAD_TOKEN);
  const get = (path: string) =>
    withConfined(cluster.folder, env.NOMAD_UNIX_ADDR.replace('unix://', ''), {}, async (socketPath) => {
      const request = http.get({ socketPath, path, agent: false, headers: { 'X-Nomad-Token': env.NOMAD_TOKEN } });
      const [response] = await once(request, 'response');
      return { status: response.statusCode, index: response.headers['x-nomad-index'], body: await text(response) };
    });
  await cluster.kill('a');
  cluster.spawnAgent('a');
  const read = () => get('/v1/var/nomad/jobs/app');
  await expect.poll(read).toMatchObject({ status: 200, body: expect.stringContaining('"one"') });
  const blocked = get(`/v1/var/nomad/jobs/app?index=${(await read()).index}`);
  expect(await get('/v1/var/nomad/jobs/other')).toMatchObject({ status: 403 });
  await put('two');
  expect((await blocked).body).toContain('"two"');
});
