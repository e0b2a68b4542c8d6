import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, inject, test } from 'vitest';
import { ending } from './support/ending.ts';
import { lastingJob, taskPids } from './support/lasting-task.ts';
import { localCluster, quickHeartbeats } from './support/local-cluster.ts';

const slowdown = Number(process.env.SLOWDOWN ?? 1);
const installed = JSON.parse(readFileSync('package.json', 'utf8')).version;
const hang = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);';
const onceConnected = (code: string) =>
  `{ const send = process.send.bind(process);
     process.send = (beat, sent) => send(beat, () => { sent(); if (beat.isConnected) { ${code} } }); }`;

/** A node "a" with one task, and the means to give its server other versions. */
async function site({ reconnectS = 20 } = {}) {
  const cluster = await localCluster([], quickHeartbeats);
  const trial = `reconnect_timeout = "${reconnectS * slowdown}s"\nmin_healthy_time = "500ms"`;
  const config = cluster.write('agent.hcl', `client {\nupgrades {\nenabled = true\n${trial}\n}\n}\n`);
  await cluster.startAgent('a', ['--allow', 'raw_exec', '--config', config]);
  const roost = (line: string) => cluster.cli(...line.split(' '));
  await cluster.cli('job', 'run', '-detach', lastingJob(cluster));
  await expect.poll(() => taskPids(cluster)).toHaveLength(1);
  const pids = taskPids(cluster);

  /** A copy of the bundle. `fault` runs first, in an agent only. */
  const build = (version: string, fault = '') => {
    const folder = path.join(cluster.folder, `roost-${version}`);
    cpSync(path.dirname(inject('roost')), folder, { recursive: true });
    const edit = (name: string, change: (text: string) => string) =>
      writeFileSync(path.join(folder, name), change(readFileSync(path.join(folder, name), 'utf8')));
    edit('package.json', (text) => JSON.stringify({ ...JSON.parse(text), version }));
    edit('roost.js', (text) => text.replace('\n', () => `\nif (process.argv[2] === 'agent') { ${fault} }\n`));
    return path.join(folder, 'roost.js');
  };
  const serve = async (version: string, fault = '') => {
    await cluster.kill('server');
    await (await cluster.startServer(build(version, fault))).says('A node has connected');
  };
  const restart = async (program?: string, env = {}) => {
    await cluster.kill('a');
    await cluster.spawnAgent('a', undefined, { program, env }).says('Connected to');
  };
  const version = async () => (await cluster.node('a')).Version;
  const kept = () => readdirSync(path.join(cluster.dataDir('a'), 'programs')).filter((name) => name !== 'lock');
  /** The node runs this version in one process, was never down, and has the task that it began with. */
  const expectRunning = async (wanted: string) => {
    expect(await cluster.node('a')).toMatchObject({
      Version: wanted,
      Status: 'ready',
      SchedulingEligibility: 'eligible',
    });
    expect(taskPids(cluster)).toEqual(pids);
    expect(agentPids()).toEqual([cluster.daemons.get('a').child.pid]);
    expect(cluster.daemons.get('server').output).not.toContain('A node is down');
  };
  const agentPids = () =>
    readdirSync('/proc')
      .filter((pid) => /^\d+$/.test(pid) && commandOf(pid).includes(`--data-dir\0${cluster.dataDir('a')}\0`))
      .map(Number);
  return { cluster, roost, build, serve, restart, version, kept, expectRunning, agentPids };
}

function commandOf(pid: string) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

test('a pool upgrades an agent under its task, keeps two versions, and rolls back', {
  timeout: 120_000 * slowdown,
}, async () => {
  const { cluster, roost, serve, restart, kept, expectRunning } = await site();
  for (const version of ['7.0.0', '8.0.0', '9.0.0']) {
    await serve(version);
    expect(await roost('pool upgrade -watch default')).toMatchObject(ending(0, `goes to Roost ${version}`));
    await expectRunning(version);
  }
  expect(kept()).toHaveLength(2);
  expect((await roost('node status')).stdout).toMatch(/ a .* updated +9\.0\.0 /);
  expect((await roost('pool status default')).stdout).toMatch(/^a +updated +9\.0\.0$/m);

  await restart();
  await expectRunning('9.0.0');
  expect((await roost('pool rollback -watch default')).code).toBe(0);
  await expectRunning('8.0.0');

  const { History } = await cluster.api.get<any>('/node/pool/default/progress');
  expect((await roost(`pool rollback -watch default ${History.at(-1).Name}`)).code).toBe(0);
  await expectRunning(installed);
  expect(kept()).toEqual([]);
  expect((await cluster.kill('a', 'SIGTERM')).code).toBe(0);
});

test('a node falls back from each kind of bad version, and its pool halts with the reason', {
  timeout: 120_000 * slowdown,
}, async () => {
  const { cluster, roost, serve, kept, expectRunning } = await site({ reconnectS: 5 });
  const state = JSON.stringify(path.join(cluster.dataDir('a'), 'state.json'));
  const faults = [
    ["require('node:from-the-future');", /exited with code 1.*\| .*node:from-the-future/s],
    [hang, /did not connect within \d+s/],
    [onceConnected(hang), /hung after it had connected/],
    [onceConnected(`require('fs').writeFileSync(${state}, '{"format":99}'); process.exit(3);`), /exited with code 3/],
  ] as const;
  for (const [at, [fault, reason]] of faults.entries()) {
    await serve(`7.0.${at}`, fault);
    expect((await roost('pool upgrade -watch default')).code).toBe(1);
    const { stdout } = await roost('pool status default');
    expect(stdout).toMatch(reason);
    expect(stdout).toContain(`so it runs ${installed} as before`);
    expect(stdout).toContain('It is halted by the failure of a.');
    await expectRunning(installed);
    expect(kept()).toEqual([]);
  }
  expect((await roost('pool rollback -watch default')).code).toBe(0);
});

test('an agent that is killed during a trial comes back as it was, and a retry can pass', async () => {
  const { cluster, roost, serve, expectRunning, agentPids } = await site();
  const mark = path.join(cluster.folder, 'has-hung');
  const once = `const fs = require('fs'), mark = ${JSON.stringify(mark)};
    if (!fs.existsSync(mark)) ${onceConnected(`fs.writeFileSync(mark, ''); ${hang}`)}`;
  await serve('7.0.0', once);
  await roost('pool upgrade default');
  await expect.poll(() => existsSync(mark)).toBe(true);
  const judge = cluster.daemons.get('a').child;
  judge.kill('SIGKILL');
  await expect.poll(() => judge.signalCode).toBe('SIGKILL');
  expect(agentPids()).toHaveLength(1);

  await cluster.spawnAgent('a').says('Connected to');
  expect(await roost('pool status -watch default')).toMatchObject(ending(1, 'was cut short'));
  await expectRunning(installed);
  expect((await roost('pool retry -watch default')).code).toBe(0);
  await expectRunning('7.0.0');
});

test('a download that is not what the pool was given never runs', async () => {
  const { cluster, roost, serve, kept, expectRunning } = await site();
  await serve('7.0.0');
  await roost('pool pause default');
  await roost('pool upgrade default');
  expect(await roost('pool plan default')).toMatchObject(ending(1, `-${installed}\n\\+7.0.0`));
  const mark = path.join(cluster.folder, 'has-run');
  await serve('7.0.0', `require('fs').writeFileSync(${JSON.stringify(mark)}, '');`);

  expect(await roost('pool unpause -watch default')).toMatchObject(ending(1, "the download's sha256 is"));
  await expectRunning(installed);
  expect([existsSync(mark), kept()]).toEqual([false, []]);
});

test("a Roost installed by hand wins once it is as new as the pool's, and a lost copy is fetched again", async () => {
  const { cluster, roost, build, serve, restart, version, kept, expectRunning } = await site();
  await serve('7.0.0');
  await restart(undefined, { ROOST_SERVICE: 'confined' });
  await roost('pool upgrade default');
  // Under its unit, the agent leaves the start of the new version to systemd.
  expect(await cluster.daemons.get('a').done).toMatchObject(ending(0, 'has passed its trial'));
  await restart(build('6.0.0'));
  await expectRunning('7.0.0');

  rmSync(path.join(cluster.dataDir('a'), 'programs'), { recursive: true });
  await restart();
  await cluster.daemons.get('a').says(/Cannot load Roost 7\.0\.0.*has passed its trial/s);
  await roost('pool status -watch default');
  await expectRunning('7.0.0');

  await restart(build('7.1.0'));
  expect([await version(), kept()]).toEqual(['7.1.0', []]);
  expect((await roost('pool status -watch default')).code).toBe(0);
});
