import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';

const shellTask = (name: string, script: string, rest = '') => `
    task "${name}" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", ${JSON.stringify(script)}]
      }
      ${rest}
    }`;
const hook = (name: string) => `lifecycle { hook = "${name}" }`;
const linesOf = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []);

test('a batch job runs each hook once and in order, though its agent is killed midway', async () => {
  const cluster = await localCluster(['a']);
  const [log, go] = [`${cluster.folder}/log`, `${cluster.folder}/go`];
  const job = `job "report" {
  type = "batch"
  group "report" {
    ${shellTask('fetch', `echo fetch >> ${log}`, hook('prestart'))}
    ${shellTask('work', `echo work >> ${log}; until [ -e ${go} ]; do sleep 0.05; done`)}
    ${shellTask('clean', `echo clean >> ${log}`, hook('poststop'))}
  }
}`;
  expect(await cluster.cli('job', 'run', '-detach', cluster.write('job.hcl', job))).toMatchObject({ code: 0 });
  await expect.poll(() => linesOf(log)).toEqual(['fetch', 'work']);

  await cluster.kill('a');
  cluster.write('go', '');
  await expect.poll(() => cluster.processes()).toEqual([]);
  cluster.spawnAgent('a');
  await expect.poll(() => cluster.api.get('/job/report/allocations')).toMatchObject([{ ClientStatus: 'complete' }]);
  expect(linesOf(log)).toEqual(['fetch', 'work', 'clean']);
});

test("a service's sticky disk passes to its next version, after the old one has cleaned up", async () => {
  const cluster = await localCluster(['a']);
  const log = `${cluster.folder}/log`;
  const history = '$NOMAD_ALLOC_DIR/data/history';
  const job = (release: number) => `job "db" {
  update { min_healthy_time = "100ms" }
  group "db" {
    ephemeral_disk { sticky = true }
    ${shellTask('db', `echo run ${release} >> ${history}; cp ${history} ${log}; exec sleep 600`)}
    ${shellTask('clean', `echo clean ${release} >> ${history}`, hook('poststop'))}
  }
}`;
  for (const release of [1, 2]) {
    expect(await cluster.cli('job', 'run', cluster.write('job.hcl', job(release)))).toMatchObject({ code: 0 });
  }
  await expect.poll(() => linesOf(log)).toEqual(['run 1', 'clean 1', 'run 2']);
});
