import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createLogger } from '@roost/shared/log';
import { FakeClock } from '@roost/shared/testing/fake-clock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../testing/scratch-folder.ts';
import { taskKeyOf } from '../task-key.ts';
import { launchIn, never, readLogs, recordingListener } from '../testing/tasks.ts';
import { resolveCommand } from './command.ts';
import { identify } from './processes.ts';
import { RawExecDriver } from './raw-exec-driver.ts';
import { readRun } from './run-file.ts';
import { supervisorScript } from './supervisor.ts';

/** The clock stands still, so whatever these tests see came by an event and not from a timer. */
async function setUp(root = scratchFolder()) {
  const stateDir = path.join(root, 'state');
  const clock = new FakeClock();
  const listener = recordingListener();
  const driver = new RawExecDriver({ stateDir, clock, log: createLogger('test', 'silent') });
  await driver.open(listener);
  onTestFinished(async () => {
    for (const task of await driver.list()) await driver.remove(task, never);
    await driver.close();
  });
  const launchOf = (config, rest = {}) => launchIn(root, { driver: 'raw_exec', ...config }, rest);
  const start = async (config, rest = {}) => {
    const launch = launchOf(config, rest);
    await driver.start(launch, never);
    return launch;
  };
  const sh = (script, rest = {}) => start({ command: 'sh', args: ['-c', script] }, rest);
  const output = (task) => readLogs(driver, task, { follow: true });
  const firstLine = async (task) => {
    await expect.poll(() => readLogs(driver, task)).toContain('\n');
    return (await readLogs(driver, task)).trim();
  };
  const folderOf = (task) => path.join(stateDir, taskKeyOf(task));
  return { driver, clock, heard: listener.heard, launchOf, start, sh, output, firstLine, folderOf };
}

test('a task goes from missing to created to exited, keeps both outputs, and can be started again', async () => {
  const { driver, launchOf, output } = await setUp();
  const task = launchOf({ command: 'sh', args: ['-c', 'echo out; echo err >&2; exit 7'] }, { task: '../a b' });
  expect(await driver.inspect(task)).toEqual({ state: 'missing' });
  await driver.create(task);
  expect(await driver.inspect(task)).toEqual({ state: 'created' });
  expect(await driver.list()).toEqual([{ allocationId: task.allocationId, task: '../a b' }]);

  await driver.start(task, never);
  expect(await output(task)).toBe('out\n');
  expect(await readLogs(driver, task, { source: 'stderr' })).toBe('err\n');
  const first = await driver.inspect(task);
  expect(first).toMatchObject({ state: 'exited', exitCode: 7, wasInterrupted: false });

  await driver.start(task, never);
  expect(await output(task)).toBe('out\nout\n');
  expect((await driver.inspect(task)).startedAtMs).toBeGreaterThan(first.startedAtMs);
  await driver.remove(task, never);
  expect(await driver.list()).toEqual([]);
});

test('arguments and variables arrive as written, and the tokens of the agent do not', async () => {
  vi.stubEnv('ROOST_TOKEN', 'secret');
  vi.stubEnv('NOMAD_TOKEN', 'secret');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { start, output } = await setUp();
  const text = `it's "$(echo x)" \`y\` \\ $HOME;\n*é`;
  const env = Object.fromEntries(
    ['A', 'a.b-c', '__proto__', 'OPTIND', 'IFS', 'code', '-i'].map((name) => [name, text]),
  );
  expect(await output(await start({ command: 'printf', args: ['%s|', text, '', '-x'] }))).toBe(`${text}||-x|`);
  const variables = (await output(await start({ command: 'env', args: ['-0'] }, { env }))).split('\0');
  expect(variables).toEqual(expect.arrayContaining(Object.keys(env).map((name) => `${name}=${text}`)));
  expect(variables.filter((line) => /^(ROOST|NOMAD)_TOKEN/.test(line))).toEqual([]);
});

test("a command is found in the task's folder and runs in work_dir", async () => {
  const { driver, launchOf, output } = await setUp();
  const task = launchOf({ command: 'local/a=b', workDir: 'secrets' });
  writeFileSync(path.join(task.folders.local, 'a=b'), '#!/bin/sh\npwd\n', { mode: 0o755 });
  await driver.start(task, never);
  expect(await output(task)).toBe(`${task.folders.secrets}\n`);
});

test.each([
  [{ command: 'no-such-program' }, {}, /"no-such-program" was not found in the task's folder or on its PATH/],
  [{ command: '/bin/echo hi' }, {}, /Arguments belong in "args"/],
  [{ command: '/etc/passwd' }, {}, /not executable/],
  [{ command: 'true', workDir: '/no/such' }, {}, /work_dir "\/no\/such" is not a folder/],
  [{ command: 'true', args: ['a\0'] }, {}, /NUL/],
  [{ command: 'true' }, { user: 'no-such-user' }, /user "no-such-user" was not found/],
  [{ command: 'true' }, { killSignal: 'SIGNOPE' }, /"SIGNOPE" is not a signal/],
])('%j %j is refused at creation', async (config, rest, message) => {
  const { driver, launchOf } = await setUp();
  await expect(driver.create(launchOf(config, rest))).rejects.toThrow(message);
  expect(await driver.list()).toEqual([]);
});

test.skipIf(process.getuid() !== 0)('a task runs as its user, and can open /dev/stdout', async () => {
  const { sh, output } = await setUp();
  expect(await output(await sh('echo $(id -un) $USER >/dev/stdout', { user: 'nobody' }))).toBe('nobody nobody\n');
});

test('starting a running task again, even at the same moment, makes no second process', async () => {
  const { driver, launchOf, firstLine } = await setUp();
  const task = launchOf({ command: 'sh', args: ['-c', 'echo up; exec sleep 600'] });
  await Promise.all([driver.start(task, never), driver.start(task, never)]);
  await driver.start(task, never);
  await firstLine(task);
  await driver.stop(task, never);
  expect(await readLogs(driver, task)).toBe('up\n');
  expect(await driver.inspect(task)).toMatchObject({ exitCode: 130 });
});

test('stop sends kill_signal to the whole group', async () => {
  const { driver, sh, firstLine } = await setUp();
  const child = `trap "echo child; exit" USR1; echo up; while :; do sleep 0.05; done`;
  const task = await sh(`trap : USR1; sh -c '${child}'; exit 3`, { killSignal: 'usr1' });
  await firstLine(task);
  await driver.stop(task, never);
  expect(await readLogs(driver, task)).toBe('up\nchild\n');
  expect(await driver.inspect(task)).toMatchObject({ exitCode: 3 });
});

test('a task that ignores its signal is killed after kill_timeout', async () => {
  const { driver, clock, sh, firstLine } = await setUp();
  const task = await sh('trap "" INT; echo up; sleep 600', { killTimeoutMs: 5000 });
  await firstLine(task);
  const stopped = driver.stop(task, never);
  await expect.poll(() => clock.advance(1000).then(() => driver.inspect(task))).toMatchObject({ exitCode: 137 });
  await stopped;
  expect(clock.monotonicMs()).toBeGreaterThanOrEqual(5000);
});

test('what a task leaves in its group dies with it', async () => {
  const { sh, output } = await setUp();
  const leftover = Number(await output(await sh('sleep 600 & echo $!')));
  expect(leftover).toBeGreaterThan(1);
  await expect.poll(() => identify(leftover)).toBeUndefined();
});

test('logs stay within their limits, lose nothing between files, and are read from either end', async () => {
  const { driver, sh, output, folderOf } = await setUp();
  const task = await sh('seq 1 700000');
  await output(task);
  const logs = path.join(folderOf(task), 'logs');
  const sizes = readdirSync(logs)
    .filter((name) => /^stdout\.\d/.test(name))
    .map((name) => statSync(path.join(logs, name)).size);
  expect(sizes).toHaveLength(2);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(1024 * 1024);

  const kept = await readLogs(driver, task);
  const whole = `${Array.from({ length: 700_000 }, (_, index) => index + 1).join('\n')}\n`;
  expect(kept.length).toBe(sizes[0] + sizes[1]);
  expect(whole.endsWith(kept)).toBe(true);
  expect(await readLogs(driver, task, { origin: 'end', offsetBytes: 7 })).toBe('700000\n');
  expect(await readLogs(driver, task, { offsetBytes: kept.length - 14 })).toBe('699999\n700000\n');
  expect((await readLogs(driver, task, { origin: 'end', offsetBytes: 1e9 })).length).toBe(kept.length);
});

test('a task with logs turned off keeps none', async () => {
  const { driver, sh, output } = await setUp();
  const task = await sh('echo hi', { logs: { isEnabled: false, maxFiles: 1, maxFileSizeMiB: 1 } });
  expect(await output(task)).toBe('');
  expect(await driver.inspect(task)).toMatchObject({ exitCode: 0 });
});

test('a process, its logs and its exit code outlive kill -9 of the agent', async () => {
  const root = scratchFolder();
  const script = 'echo before; until [ -e go ]; do sleep 0.05; done; echo after; exit 9';
  const task = launchIn(root, { driver: 'raw_exec', command: 'sh', args: ['-c', script] });
  const program = path.join(import.meta.dirname, '../testing/start-and-wait.ts');
  const agent = spawn(process.execPath, ['--import=tsx', program, path.join(root, 'state'), JSON.stringify(task)]);
  await once(agent.stdout, 'data');
  agent.kill('SIGKILL');
  await once(agent, 'exit');

  const { driver, heard, output } = await setUp(root);
  await driver.start(task, never);
  expect(await driver.inspect(task)).toMatchObject({ state: 'running' });
  writeFileSync(path.join(task.folders.task, 'go'), '');
  expect(await output(task)).toBe('before\nafter\n');
  expect(await driver.inspect(task)).toMatchObject({ exitCode: 9, wasInterrupted: false });
  await expect.poll(() => heard.tasks).toContainEqual({ allocationId: task.allocationId, task: 'web' });
});

test('a supervisor whose agent died while handing over the script runs nothing', async () => {
  const root = scratchFolder();
  const task = launchIn(root, { driver: 'raw_exec', command: 'touch', args: ['ran'] });
  const script = supervisorScript(await resolveCommand(task), {
    ...task.logs,
    isEnabled: false,
    stdoutIndex: 0,
    stderrIndex: 0,
  });
  const hasRun = async (text) => {
    const shell = spawn('/bin/sh', ['-s'], { cwd: root, detached: true });
    shell.stdin.end(text);
    await once(shell, 'exit');
    return existsSync(path.join(task.folders.task, 'ran'));
  };
  expect(await hasRun(script.slice(0, -2))).toBe(false);
  expect(await hasRun(script)).toBe(true);
});

test.each([
  ['a reboot', (text) => text.replace(/"bootId":"[^"]+"/, '"bootId":"earlier"')],
  [
    'a reused process id',
    (text) => text.replace(/"startTicks":\d+/, '"startTicks":1').replace(/(\) (\S+ ){19})\d+/, '$11'),
  ],
])('after %s the task counts as interrupted, and the process with its id is left alone', async (_, rewrite) => {
  // A driver believes the kernel over its files, so the process with the id is one that another driver started.
  const [{ driver, folderOf }, other] = await Promise.all([setUp(), setUp()]);
  const task = await other.sh('exec sleep 600');
  cpSync(other.folderOf(task), folderOf(task), { recursive: true, filter: (file) => !file.endsWith('.pipe') });
  const file = path.join(folderOf(task), 'run');
  writeFileSync(file, rewrite(readFileSync(file, 'utf8')));
  expect(await driver.inspect(task)).toMatchObject({ state: 'exited', wasInterrupted: true });
  await driver.stop(task, never);
  expect(await other.driver.inspect(task)).toMatchObject({ state: 'running' });
});

test('a task whose supervisor was killed still counts as running, and can be stopped', async () => {
  const { driver, clock, sh, folderOf } = await setUp();
  const task = await sh('exec sleep 600');
  const { supervisor, main } = await readRun(folderOf(task));
  process.kill(supervisor.pid, 'SIGKILL');
  await expect.poll(() => identify(supervisor.pid)).toBeUndefined();
  expect(await driver.inspect(task)).toMatchObject({ state: 'running' });
  let isStopped = false;
  void driver.stop(task, never).then(() => {
    isStopped = true;
  });
  await expect.poll(() => clock.advance(1000).then(() => isStopped)).toBe(true);
  expect(identify(main.pid)).toBeUndefined();
});

test("a signal reaches a running task's main process", async () => {
  const { driver, sh, firstLine, output } = await setUp();
  const task = await sh('sleep 60 & trap "echo heard; exit" HUP; echo ready; wait');
  await firstLine(task);
  await driver.signal(task, 'SIGHUP', never);
  expect(await output(task)).toBe('ready\nheard\n');
  await expect(driver.signal(task, 'SIGHUP', never)).rejects.toThrow('is not running');
});
