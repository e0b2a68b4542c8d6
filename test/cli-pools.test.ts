import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, inject, test } from 'vitest';
import { ending } from './support/ending.ts';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';

const rootOf = (cluster: LocalCluster, name: string) => path.join(cluster.folder, 'hosts', name);

/** Each agent's host is a folder. They join in order, which is the order of their updates. */
async function hosts(...names: string[]) {
  const cluster = await localCluster([]);
  for (const name of names) {
    mkdirSync(rootOf(cluster, name), { recursive: true });
    const config = `client {\n host_updates {\n enabled = true\n root = "${rootOf(cluster, name)}"\n }\n}\n`;
    await cluster.startAgent(name, ['--allow', 'raw_exec', '--config', cluster.write(`${name}.agent`, config)]);
  }
  const roost = (line: string, ...rest: string[]) => cluster.cli(...line.split(' '), ...rest);
  const apply = async (text: string) =>
    expect(await roost('pool apply', cluster.write('pools.hcl', text))).toMatchObject(ending(0, 'machineconfig'));
  const motd = (name: string) => {
    const file = path.join(rootOf(cluster, name), 'etc/motd');
    return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
  };
  return { cluster, roost, apply, motd };
}

const motdConfig = (content: string, more = '') =>
  `host_config "motd" {\n file "/etc/motd" { content = "${content}" }\n ${more}\n}\n`;

const labelPool = (name: string, more = '') =>
  `node_pool "${name}" {\n node_selector { labels = { ${name} = "" } }\n ${more}\n}\n`;

const workerCanary = `apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: worker-canary
spec:
  machineConfigSelector:
    matchExpressions:
      - { key: machineconfiguration.openshift.io/role, operator: In, values: [worker, worker-canary] }
  nodeSelector:
    matchLabels:
      node-role.kubernetes.io/worker-canary: ""
  maxUnavailable: 1
  paused: true
`;

test("the manual's walk-through updates the canary, and the rest only once they are unpaused", async () => {
  const { cluster, roost, motd } = await hosts('pi-1', 'pi-2');
  const manual = readFileSync(new URL('../docs/host-updates.md', import.meta.url), 'utf8');
  cluster.write('hosts.hcl', /```hcl\n(.*?)```/s.exec(manual)[1]);
  expect(await roost('node label pi-1 ring=canary')).toMatchObject(ending(0, 'node/pi-1 labeled'));
  const plan = await roost('pool plan -f hosts.hcl');
  expect(plan).toMatchObject(ending(1, /Pool "canary": 1 node.*?\+Managed by Roost.*?\n1 +pi-1/s));
  expect(await roost('pool status canary')).toMatchObject(ending(1, 'No pool is called "canary"'));

  expect(await roost('apply -f hosts.hcl')).toMatchObject(ending(0, 'canary created'));
  expect(await roost('pool status -watch canary')).toMatchObject(ending(0, 'is updated, 1 of 1 node updated'));
  expect(await roost('pool status -watch worker')).toMatchObject(ending(3, 'roost pool unpause default'));
  expect([motd('pi-1'), motd('pi-2')]).toEqual(['Managed by Roost\n', undefined]);
  expect((await roost('pool list')).stdout).toMatch(
    /\ndefault +rendered-default-\w+ +False +False +False +1 +0 +0 +0 /,
  );
  expect((await roost('node status')).stdout).toMatch(/pi-1 +dc1 +canary +updated.*\n.*pi-2 +dc1 +default +waiting/);
  expect((await roost('node status pi-1')).stdout).toMatch(/Labels += ring=canary\nHost Config += rendered-canary-/);

  const rest = await roost('pool unpause -watch default');
  expect(rest).toMatchObject(ending(0, '  pi-2: updated\n'));
  expect(rest.output).not.toContain('\u001b');
  expect(motd('pi-2')).toBe('Managed by Roost\n');
  expect(await roost('pool plan')).toMatchObject(ending(0, 'No node would be updated'));

  const options = { cwd: cluster.folder, env: { ...cluster.env, ROOST: inject('roost') } };
  const rerun = '"$ROOST" pool rerun -watch canary';
  const frames = (await promisify(execFile)('script', ['-qec', rerun, '/dev/null'], options)).stdout.split('\u001b[2K');
  expect(frames.at(-1)).toMatch(/█{20}.*1 of 1 node updated/);
  expect(JSON.parse((await roost('pool history -json canary')).stdout).length).toBeGreaterThanOrEqual(2);
});

test("oc's commands work as they are", async () => {
  const { cluster, roost } = await hosts('wrk1', 'wrk2');
  const role = 'node-role.kubernetes.io/worker-canary';
  const patch = (json: string) => roost('patch --type=merge', `--patch=${json}`, 'machineconfigpool/worker-canary');
  const isPaused = async () => JSON.parse((await roost('get mcp worker-canary -o json')).stdout).spec.paused;
  expect(await roost('get clusterversion')).toMatchObject(ending(0, /version +\d\S+ +\d\S+ +False +1 of 1 pool/));
  expect(await roost('create -f', cluster.write('canary.yaml', workerCanary))).toMatchObject(ending(0, 'created'));
  expect(await roost(`label node wrk2 ${role}=`)).toMatchObject(ending(0, 'to the pool "worker-canary"'));
  expect((await roost('get node')).stdout).toMatch(
    /ROLES.*\nwrk1 +Ready +worker .*\nwrk2 +Ready +worker,worker-canary /,
  );
  expect((await roost(`get node -l ${role} -o name`)).stdout).toBe('node/wrk2\n');
  const [header, , canary] = (await roost('get mcp')).stdout.split('\n').map((line) => line.replace(/ +/g, ' '));
  expect(header).toBe(
    'NAME CONFIG UPDATED UPDATING DEGRADED MACHINECOUNT READYMACHINECOUNT UPDATEDMACHINECOUNT DEGRADEDMACHINECOUNT AGE',
  );
  expect(canary).toMatch(/^worker-canary rendered-worker-canary-\w+ True False False 1 1 1 0 \d+s$/);
  expect(await roost('describe mcp worker')).toMatchObject(ending(0, /Name += default.*wrk1 +updated/s));

  expect(await patch('{"spec":{"paused":false,"fips":true}}')).toMatchObject(ending(1, 'cannot patch spec.fips'));
  expect(await patch('{"spec":{"paused":"false"}}')).toMatchObject(ending(1, 'takes true or false'));
  expect(await patch('{spec:{paused:false}}')).toMatchObject(ending(1, 'with the quotes'));
  expect(await isPaused()).toBe(true);
  expect(await patch('{"spec":{"paused":false}}')).toMatchObject(ending(0, 'worker-canary patched\n'));
  expect(await isPaused()).toBe(false);

  expect(await patch('{"spec":{"paused":true,"maxUnavailable":0}}')).toMatchObject(ending(1, 'allows 0 unavailable'));
  expect(await patch('{"spec":{"maxUnavailable":[2]}}')).toMatchObject(ending(1, 'whole number or a percentage'));
  expect(await patch('{"spec":{"maxUnavailable":"50%"}}')).toMatchObject(ending(0, 'worker-canary patched\n'));
  expect(await cluster.api.get('/node/pool/worker-canary')).toMatchObject({ Paused: false, MaxUnavailable: '50%' });

  await roost('apply -f', cluster.write('slow.hcl', labelPool('slow', 'step_timeout = "2h"\n meta { rack = "7" }')));
  const slow = cluster.write('slow.yaml', (await roost('get mcp slow -o yaml')).stdout);
  expect(await roost('apply -f', slow)).toMatchObject(ending(0, 'machineconfigpool'));
  expect(await cluster.api.get('/node/pool/slow')).toMatchObject({ StepTimeout: '2h', Meta: { rack: '7' } });
  const printed = cluster.write('printed.yaml', (await roost('get mcp worker-canary -o yaml')).stdout);
  expect(await roost('apply -f', printed)).toMatchObject(ending(0, 'worker-canary unchanged'));
  expect(await roost(`label node/wrk2 ${role}-`)).toMatchObject(ending(0, 'to the pool "default"'));
});

test('a failed step halts the pool and shows its output, until a retry or a rollback', async () => {
  const { cluster, roost, apply, motd } = await hosts('a', 'b');
  const fixed = path.join(cluster.folder, 'fixed');
  await apply(
    motdConfig(
      'one',
      `verify {\n command = "test -e ${fixed} || { printf 'no \\\\033[2Jgood'; exit 7; }"\n timeout = "1s"\n}`,
    ),
  );
  const failed = await roost('pool status -watch default');
  expect(failed).toMatchObject(ending(1, /Output of verify on a\n.*\| no \\u001b\[2Jgood.*roost pool retry default/s));
  expect([motd('a'), motd('b')]).toEqual([undefined, undefined]);
  expect(await roost('node status a')).toMatchObject(ending(0, /degraded \(verify\).*roost pool status default/s));
  expect(await roost('get mc')).toMatchObject(ending(0, /motd +default +1 +0 +never/));

  expect(await roost('pool skip default a')).toMatchObject(ending(0, 'goes on'));
  expect(await roost('pool status -watch default')).toMatchObject(ending(1, 'Output of verify on b'));
  cluster.write('fixed', '');
  expect(await roost('pool retry -watch default a b')).toMatchObject(ending(0, '2 of 2 nodes updated'));

  await apply(motdConfig('two'));
  expect(JSON.parse((await roost('pool status -watch -json default')).stdout).Pool.Status.Updated).toBe(true);
  expect([motd('a'), motd('b')]).toEqual(['two', 'two']);
  expect(await roost('pool rollback -watch default')).toMatchObject(ending(0, 'is updated'));
  expect([motd('a'), motd('b')]).toEqual(['one', 'one']);
});

test('a verify that is being tried again shows its output', async () => {
  const { roost, apply } = await hosts('a');
  await apply(motdConfig('one', 'verify { command = "echo not yet; false" }'));
  await expect
    .poll(async () => (await roost('pool status default')).stdout)
    .toMatch(/a +updating +verify .*tried again.*Output of verify on a.*\| not yet/s);
});

test('a restored snapshot brings pools back, and changes no host until the operator says so', async () => {
  const { cluster, roost, apply, motd } = await hosts('a');
  await apply(labelPool('canary', 'configs_from = ["default"]') + motdConfig('one'));
  await roost('node label a canary=');
  expect(await roost('pool status -watch canary')).toMatchObject(ending(0, '1 of 1 node updated'));
  await roost('operator snapshot save backup.snap');
  await roost('pool delete canary');
  await apply(motdConfig('two'));
  expect(await roost('pool status -watch default')).toMatchObject(ending(0, '1 of 1 node updated'));

  expect(await roost('operator snapshot restore backup.snap')).toMatchObject(ending(0, '"canary" is now paused'));
  expect(await roost('pool plan canary')).toMatchObject(ending(1, /-two.*\+one.*It is paused/s));
  expect([motd('a'), (await cluster.node('a')).NodePool]).toEqual(['two', 'canary']);
  expect(await roost('pool unpause -watch canary')).toMatchObject(ending(0, '1 of 1 node updated'));
  expect(motd('a')).toBe('one');
});

test('bad input is named, with its fix', async () => {
  const { cluster, roost, apply, motd } = await hosts('a');
  const refusal = (text: string) => roost('pool apply', cluster.write('bad.hcl', text));
  await apply(labelPool('red') + labelPool('blue'));
  expect(await roost('node label a nope red=')).toMatchObject(ending(1, 'No node matches "nope"'));
  expect((await cluster.node('a')).Labels).toEqual({});
  expect(await roost('node label a red= blue=')).toMatchObject(ending(0, /stays in the pool "default".*blue.*label/s));
  expect(await roost('node label -overwrite=false a red=x')).toMatchObject(ending(1, 'already has red='));
  expect(await roost('node label a red- blue-')).toMatchObject(ending(0, 'labeled'));
  expect(await roost('pool status -watch all')).toMatchObject(ending(1, 'no rollout'));
  expect(await roost('pool pause re')).toMatchObject(ending(1, 'No pool is called "re"'));

  expect(await refusal('host_config "x" {\n file "/../x" { content = "" }\n}')).toMatchObject(ending(1, 'bad.hcl:2'));
  const window = (cron: string) => `window {\n cron = "${cron}"\n duration = "1m"\n }`;
  expect(await refusal(labelPool('red', window('0 2 30 2 *')))).toMatchObject(ending(1, 'never opens'));

  const job =
    'job "web" {\n task "t" {\n driver = "raw_exec"\n config {\n command = "sleep"\n args = ["600"]\n }\n }\n}';
  expect((await roost('run -detach', cluster.write('web.hcl', job))).code).toBe(0);
  await apply(motdConfig('one'));
  expect(await roost('pool status -watch default')).toMatchObject(ending(3, /a: blocked.*web.*allow_downtime/s));
  expect(await roost('pool status -wait -timeout 300ms default')).toMatchObject(ending(1, 'Timed out after 300ms'));
  expect(motd('a')).toBeUndefined();
  expect(await roost('pool jobs worker')).toMatchObject(ending(0, /\nweb +default +service/));
});

const nomadProgram = process.env.NOMAD ?? '';

test.for(['roost', 'nomad'])("Nomad's node pool commands work in %s", async (program, { skip }) => {
  skip(program === 'nomad' && !nomadProgram);
  const cluster = await localCluster([]);
  const env = {
    ...cluster.env,
    NOMAD_ADDR: cluster.url,
    NOMAD_TOKEN: cluster.serverFile('admin.token'),
    NOMAD_CACERT: `${cluster.dataDir('server')}/ca.pem`,
    CHECKPOINT_DISABLE: '1',
  };
  const file = program === 'nomad' ? nomadProgram : inject('roost');
  const pool = async (line: string) =>
    (await promisify(execFile)(file, ['node', 'pool', ...line.split(' ')], { cwd: cluster.folder, env })).stdout;
  await pool('init');
  await pool('apply pool.nomad.hcl');
  await pool('init -out json');
  await pool('apply -json pool.nomad.json');
  await pool(`apply ${cluster.write('gpu.hcl', 'node_pool "gpu" {\n description = "Fast"\n meta { rack = "7" }\n}')}`);
  await cluster.startAgent('big', ['--node-pool', 'gpu']);
  expect(await pool('list')).toMatch(/\ndefault .*\nexample .*\ngpu /s);
  expect(await pool('info gpu')).toMatch(/Description += Fast.*rack[ =]+7/s);
  expect(JSON.parse(await pool('info -json gpu'))).toMatchObject({ Name: 'gpu', Meta: { rack: '7' } });
  expect(await pool('nodes gpu')).toContain(' big ');
  expect(await pool('jobs gpu')).toContain('No job');
  await pool('delete example');
  expect(await pool('list')).not.toContain('example');
});
