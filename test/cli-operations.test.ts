import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ending } from './support/ending.ts';
import { type LocalCluster, localCluster, quickHeartbeats } from './support/local-cluster.ts';

function task(script: string, more = '') {
  return `task "main" {
    driver = "raw_exec"
    config {
      command = "/bin/sh"
      args    = ["-c", ${JSON.stringify(script)}]
    }
    env { NODE = "\${node.unique.name}" }
    ${more}
  }`;
}

function service({ count = 4, update = '', script = 'exec sleep 600', more = '' } = {}) {
  return `job "web" {
    spread { attribute = "\${node.datacenter}" }
    update {
      min_healthy_time = "100ms"
      ${update}
    }
    group "main" {
      count = ${count}
      migrate { min_healthy_time = "100ms" }
      ${task(script, `resources {\ncpu = 10\n${more}\n}`)}
    }
  }`;
}

const batch = (name: string, block: string, script: string, more = '') =>
  `job "${name}" {\ntype = "batch"\n${block}\ngroup "main" {\n${task(script, more)}\n}\n}`;

const nodesOf = (cluster: LocalCluster) =>
  cluster
    .processes()
    .map(({ env }) => env.NODE)
    .sort()
    .join('');

test('a spread over two datacenters survives blue/green, and is restored after an outage', async () => {
  const cluster = await localCluster([], quickHeartbeats);
  await Promise.all(['a', 'b'].map((name) => cluster.startAgent(name, ['--allow', 'raw_exec', '--datacenter', name])));
  const run = (script: string) =>
    cluster.cli('run', cluster.write('web.hcl', service({ script, update: 'canary = 4\nmax_parallel = 4' })));
  const first = await run('exec sleep 600');
  expect(first).toMatchObject(ending(0, '4 of 4 healthy'));
  expect(first.output).not.toMatch(/about to start|being prepared/);
  expect(await run('exec sleep 601')).toMatchObject(ending(3, 'roost deployment promote'));
  expect(nodesOf(cluster)).toBe('aaaabbbb');
  expect(await cluster.cli('deployment', 'promote', 'web')).toMatchObject(ending(0, 'successful'));
  await expect.poll(() => nodesOf(cluster)).toBe('aabb');

  await cluster.kill('b');
  await expect.poll(() => nodesOf(cluster)).toBe('aaaabb');
  expect(await cluster.cli('job', 'allocs', 'web')).toMatchObject(ending(0, / b .* lost /));
  await cluster.startAgent('b');
  await expect.poll(() => nodesOf(cluster)).toBe('aaaa');
  expect(await cluster.cli('job', 'rebalance', '-dry-run', 'web')).toMatchObject(ending(0, 'Would move 2'));
  expect(await cluster.cli('job', 'rebalance', 'web')).toMatchObject(ending(0, /Moving 2[\s\S]*successful/));
  await expect.poll(() => nodesOf(cluster)).toBe('aabb');
  expect(await cluster.cli('job', 'rebalance', 'web')).toMatchObject(ending(0, 'Nothing moves'));
  expect((await cluster.cli('job', 'deployments', 'web')).stdout.match(/ successful /g)).toHaveLength(3);
});

test('a drain says what holds it up, starts the replacement first, and ends once the old task has exited', async () => {
  const cluster = await localCluster(['a']);
  const log = `${cluster.folder}/log`;
  const script = `trap 'echo "stop $NODE" >> ${log}; exit' TERM INT; echo "start $NODE" >> ${log}; sleep 600 & wait`;
  await cluster.cli('run', cluster.write('web.hcl', service({ count: 1, script })));
  expect(await cluster.cli('node', 'drain', '-disable', '-force', 'a')).toMatchObject(ending(1, 'only with -enable'));
  const drain = cluster.spawn(['node', 'drain', '-enable', '-self', '-m', 'new disk']);
  await drain.says(/web\.main\[0\].*no other node/);
  expect(await cluster.cli('node', 'status', 'a')).toMatchObject(ending(0, /new disk[\s\S]*Still to Drain/));
  await cluster.startAgent('b');
  expect(await drain.done).toMatchObject(ending(0, 'Drain complete'));
  expect(readFileSync(log, 'utf8')).toBe('start a\nstart b\nstop a\n');

  const [{ ID }] = await cluster.api.get<any[]>('/allocations');
  expect(await cluster.cli('alloc', 'release', ID)).toMatchObject(ending(1, 'no data holds it'));
  expect(await cluster.cli('alloc', 'stop', ID)).toMatchObject(ending(0, 'It has stopped'));
  await expect.poll(() => readFileSync(log, 'utf8')).toMatch(/stop a\n(stop b\nstart b|start b\nstop b)\n$/);
});

test('a service that fits only in part says why for each node, with its own exit code', async () => {
  const cluster = await localCluster(['a']);
  const memory = Math.ceil((await cluster.node('a')).NodeResources.Memory.MemoryMB * 0.6);
  const file = cluster.write('web.hcl', service({ count: 2, more: `memory = ${memory}` }));
  expect(await cluster.cli('run', file)).toMatchObject(ending(2, /main on a: left-out: .*memory/));
});

test('a batch job that has ended says how to run it again, and that works', async () => {
  const cluster = await localCluster(['a']);
  const log = `${cluster.folder}/log`;
  const file = cluster.write('a.hcl', batch('once', '', `echo ran >> ${log}`));
  expect(await cluster.cli('run', file)).toMatchObject(ending(0, /\na +main /));
  await expect.poll(async () => (await cluster.api.get<any>('/job/once')).Status).toBe('dead');
  const [, advice] = /To run it again: roost (.*)/.exec((await cluster.cli('run', file)).stdout);
  await cluster.cli(...advice.split(' '));
  await expect.poll(() => readFileSync(log, 'utf8')).toBe('ran\nran\n');
});

test('a periodic job launches on its schedule and by force, and its status lists the launches', async () => {
  const cluster = await localCluster(['a']);
  const run = (cron: string) =>
    cluster.cli('run', cluster.write('a.hcl', batch('tick', `periodic { crons = ["${cron}"] }`, 'true')));
  expect(await run('0 0 1 1 * 2099')).toMatchObject(ending(0, 'Next launch: 2099-01-01T00:00:00Z'));
  expect(await cluster.cli('job', 'periodic', 'force', 'tick')).toMatchObject(ending(0, /tick\/periodic-\d+/));
  await run('* * * * * * *');
  await expect.poll(async () => (await cluster.api.get<any>('/job/tick/summary')).Children.Dead).toBeGreaterThan(2);
  expect(await cluster.cli('status', 'tick')).toMatchObject(ending(0, /Next Launch[\s\S]*-\d+ +dead +1 complete/));
});

test('a dispatched job gets its payload byte for byte, and its meta', async () => {
  const cluster = await localCluster(['a']);
  const out = `${cluster.folder}/out`;
  const script = `cp "$NOMAD_TASK_DIR/in" ${out}-$NOMAD_META_size`;
  const file = batch('work', 'parameterized { meta_required = ["size"] }', script, 'dispatch_payload { file = "in" }');
  expect(await cluster.cli('run', cluster.write('a.hcl', file))).toMatchObject(ending(0, 'roost job dispatch work'));
  const input = Buffer.alloc(16_384, Buffer.from([0xef, 0xbb, 0xbf, 0, 13, 10, 255]));
  const dispatch = (...args: string[]) => cluster.spawn(['job', 'dispatch', ...args], { input }).done;
  expect(await dispatch('work', '-')).toMatchObject(ending(1, 'Add -meta size=VALUE'));
  expect(await dispatch('work', '/dev/zero')).toMatchObject(ending(1, 'limit of 16 KiB'));
  const once = ['-meta', 'size=s', '-idempotency-token', 't', 'work', '-'];
  expect(await dispatch(...once)).toMatchObject(ending(0, 'Dispatched Job ID = work/dispatch-'));
  expect(await dispatch(...once)).toMatchObject(ending(0, 'nothing new was started'));
  await expect.poll(async () => (await cluster.api.get<any>('/job/work/summary')).Children.Dead).toBe(1);
  expect(readFileSync(`${out}-s`).equals(input)).toBe(true);
});

/** The path of Nomad's own program, which is used as a client only. */
const program = process.env.NOMAD ?? '';

test.skipIf(!program)('the stock Nomad CLI runs, launches, stops and drains', { timeout: 120_000 }, async () => {
  const cluster = await localCluster(['a', 'b']);
  const env = {
    NOMAD_ADDR: cluster.url,
    NOMAD_TOKEN: cluster.serverFile('admin.token'),
    NOMAD_CACERT: `${cluster.dataDir('server')}/ca.pem`,
    CHECKPOINT_DISABLE: '1',
  };
  const nomad = (line: string, input = '') =>
    new Promise<object>((resolve) => {
      const child = execFile(program, line.split(' '), { env, timeout: 30_000 }, (error, out, err) =>
        resolve({ code: error ? error.code : 0, output: out + err }),
      );
      child.stdin?.end(input);
    });
  const [a, b] = [(await cluster.node('a')).ID, (await cluster.node('b')).ID];
  expect(await nomad(`node drain -enable -yes ${b}`)).toMatchObject(ending(0, 'Drain complete'));
  expect(await nomad('job run -', service({ count: 1 }))).toMatchObject(ending(0, 'successful'));
  const [{ ID }] = await cluster.api.get<any[]>('/allocations');
  expect(await nomad(`alloc stop ${ID}`)).toMatchObject(ending(0, 'created'));
  expect(await nomad(`node drain -disable -yes ${b}`)).toMatchObject(ending(0, 'unset'));
  expect(await nomad(`node drain -enable -yes ${a}`)).toMatchObject(ending(0, 'Drain complete'));
  expect(nodesOf(cluster)).toBe('b');

  expect(await nomad('job run -', batch('once', '', 'true'))).toMatchObject(ending(0, 'created'));
  const daily = batch('tick', 'periodic { crons = ["@daily"] }', 'true');
  expect(await nomad('job run -', daily)).toMatchObject(ending(0, 'next launch'));
  expect(await nomad('job periodic force tick')).toMatchObject(ending(0, '"complete"'));
  expect(await nomad('job status tick')).toMatchObject(ending(0, /Next Periodic Launch[\s\S]*tick\/periodic-/));
  await nomad('job run -', batch('work', 'parameterized {}', 'true'));
  expect(await nomad('job dispatch work -', 'hi')).toMatchObject(ending(0, /work\/dispatch-[\s\S]*"complete"/));
  expect(await nomad('job status work')).toMatchObject(ending(0, /Dispatched Jobs[\s\S]*work\/dispatch-/));
  expect(await nomad('operator scheduler set-config -scheduler-algorithm spread')).toMatchObject({ code: 0 });
  expect(await cluster.cli('operator', 'scheduler', 'get-config')).toMatchObject(ending(0, '= spread'));
});
