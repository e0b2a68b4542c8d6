import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';

const job = (log: string) => `job "app" {
  group "setup" {
    may_complete = true
    task "once" {
      driver = "raw_exec"
      config { command = "local/setup.sh" }
      file "local/setup.sh" {
        data  = "#!/bin/sh\\necho setup >> ${log}\\n"
        perms = "0755"
      }
    }
  }
  group "web" {
    update { min_healthy_time = "100ms" }
    restart { delay = "100ms" }
    task "web" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", "echo web $(od -An -tx1 local/blob) $(cat secrets/db/password) >> ${log}; exec sleep 600"]
      }
      file "local/blob" { data_base64 = "AP8=" }
      variable_files "shared/db" { destination = "secrets/db" }
    }
  }
}`;

test('files travel with a job and follow a granted variable, and finished work stays done with no server', async () => {
  const cluster = await localCluster(['a']);
  const log = `${cluster.folder}/log`;
  const lines = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n').sort() : []);
  const put = (password: string) => cluster.api.put('/var/shared/db', { Items: { password } });
  const allocations = () => cluster.api.get<any[]>('/job/app/allocations');
  await put('first-value');
  expect(await cluster.cli('job', 'run', '-detach', cluster.write('app.hcl', job(log)))).toMatchObject({ code: 0 });
  await expect.poll(async () => JSON.stringify(await allocations())).toContain('roost var grant app shared/db');
  await expect.poll(lines).toEqual(['setup']);

  expect(await cluster.cli('var', 'grant', 'app', 'shared/db')).toMatchObject({ code: 0 });
  await expect.poll(lines).toEqual(['setup', 'web 00 ff first-value']);
  await expect.poll(async () => (await cluster.api.get<any>('/job/app/deployment')).Status).toBe('successful');
  const { pid, env } = cluster.processes().find(({ pid }) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n');
  await put('second-value');
  await expect.poll(() => readFileSync(`${env.NOMAD_SECRETS_DIR}/db/password`, 'utf8')).toBe('second-value');
  expect(cluster.processes().map((each) => each.pid)).toContain(pid);
  expect((await allocations()).map((each) => each.ClientStatus).sort()).toEqual(['complete', 'running']);
  expect(JSON.stringify(await allocations())).not.toContain('-value');

  await Promise.all([cluster.kill('server'), cluster.kill('a')]);
  process.kill(pid, 'SIGKILL');
  cluster.spawnAgent('a');
  await expect.poll(lines).toEqual(['setup', 'web 00 ff first-value', 'web 00 ff second-value']);
});
