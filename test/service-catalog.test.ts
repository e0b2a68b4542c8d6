import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { type LocalCluster, localCluster, quickHeartbeats } from './support/local-cluster.ts';

const webJob = (version: number, sickFile: string) => `job "web" {
  group "web" {
    update {
      min_healthy_time = "100ms"
      canary           = 1
    }
    network {
      port "http" {}
    }
    service {
      name        = "$\{JOB}"
      port        = "http"
      tags        = ["live", "v${version}"]
      canary_tags = ["trial"]
      check {
        type     = "http"
        path     = "/"
        interval = "1s"
        timeout  = "1s"
      }
    }
    task "web" {
      driver = "raw_exec"
      env { VERSION = "${version}" }
      config {
        command = "${process.execPath}"
        args    = ["-e", "http.createServer((_, out) => out.writeHead(fs.existsSync('${sickFile}') ? 500 : 200).end()).listen(process.env.NOMAD_PORT_http, '127.0.0.1')"]
      }
    }
  }
}`;

const readerJob = `job "reader" {
  group "reader" {
    task "reader" {
      driver = "raw_exec"
      config {
        command = "/bin/sleep"
        args    = ["600"]
      }
      template {
        data        = "{{ range service \\"web\\" }}{{ .Tags | join \\",\\" }};{{ end }}"
        destination = "local/web.txt"
        change_mode = "noop"
      }
    }
  }
}`;

async function withWeb() {
  const cluster = await localCluster(['a'], quickHeartbeats);
  const sickFile = path.join(cluster.folder, 'sick');
  const run = (version: number) =>
    cluster.cli('job', 'run', '-detach', cluster.write('web.hcl', webJob(version, sickFile)));
  const tags = async () => (await cluster.api.get<any[]>('/service/web')).map(({ Tags }) => Tags.join()).sort();
  expect(await run(1)).toMatchObject({ code: 0 });
  await expect.poll(tags).toEqual(['live,v1']);
  return { cluster, sickFile, run, tags };
}

function stockCli(cluster: LocalCluster, ...args: string[]) {
  const ca = path.join(cluster.dataDir('server'), 'ca.pem');
  const env = { NOMAD_ADDR: cluster.url, NOMAD_TOKEN: cluster.serverFile('admin.token'), NOMAD_CACERT: ca };
  return execFileSync(process.env.NOMAD, args, { env, encoding: 'utf8' });
}

test('the catalog follows checks, a canary and a node that dies', async () => {
  const { cluster, sickFile, run, tags } = await withWeb();
  cluster.write('sick', '');
  await expect.poll(tags).toEqual([]);
  expect((await cluster.cli('service', 'list')).stdout).toMatch(/web +default +0\/1 +live, v1/);
  expect((await cluster.cli('service', 'info', 'web')).stdout).toMatch(/a +127\.0\.0\.1:\d+ +unhealthy/);
  expect(await cluster.cli('service', 'info', 'wbe')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"web"'),
  });
  rmSync(sickFile);

  await run(2);
  await expect.poll(tags).toEqual(['live,v1', 'trial']);
  await expect.poll(async () => (await cluster.cli('job', 'promote', '-detach', 'web')).code).toBe(0);
  await expect.poll(tags).toEqual(['live,v2']);

  await cluster.kill('a');
  await expect.poll(tags).toEqual([]);
});

test('a template follows a service across a restart of the server, and renders from the cache with none', async () => {
  const { cluster, tags } = await withWeb();
  await cluster.cli('job', 'run', '-detach', cluster.write('reader.hcl', readerJob));
  const reader = () => cluster.processes().find(({ env }) => env.NOMAD_JOB_NAME === 'reader');
  await expect.poll(reader).toBeDefined();
  const file = path.join(reader().env.NOMAD_TASK_DIR, 'web.txt');
  const rendered = () => readFileSync(file, 'utf8');
  expect(rendered()).toBe('live,v1;');

  await cluster.kill('server');
  await cluster.startServer();
  cluster.write('sick', '');
  await expect.poll(rendered).toBe('');
  rmSync(path.join(cluster.folder, 'sick'));
  await expect.poll(rendered).toBe('live,v1;');
  expect(await tags()).toEqual(['live,v1']);

  await cluster.kill('server');
  await cluster.kill('a', 'SIGTERM');
  rmSync(file);
  cluster.spawnAgent('a');
  await expect.poll(rendered).toBe('live,v1;');
});

test.skipIf(!process.env.NOMAD)('the stock CLI lists, shows and deletes a service', async () => {
  const { cluster, tags } = await withWeb();
  expect(stockCli(cluster, 'service', 'list')).toMatch(/web +\[live,v1\]/);
  expect(stockCli(cluster, 'service', 'info', 'web')).toMatch(/web +127\.0\.0\.1:\d+ +\[live,v1\]/);
  const [{ ID }] = JSON.parse(stockCli(cluster, 'service', 'info', '-json', 'web'));
  stockCli(cluster, 'service', 'delete', 'web', ID);
  expect(await tags()).toEqual([]);
});
