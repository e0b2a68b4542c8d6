import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { hasEtcd } from '../packages/control/src/etcd/testing/has-etcd.ts';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { onTerminal, roost, runningTask, startProgram } from './support/running-task.ts';
import { serverGroup } from './support/server-group.ts';

const marked = (cluster: LocalCluster) => cluster.processes().filter(({ env }) => env.MARK);

test('a command gets its own flags and input, and gives back both outputs and its exit code', async () => {
  const cluster = await localCluster(['pi']);
  const id = await runningTask(cluster);
  const script = 'cat; echo "$NOMAD_TASK_NAME" >&2; exit 7';
  const run = await cluster.spawn(['alloc', 'exec', id, 'sh', '-c', script], { input: 'héllo' }).done;
  expect(run).toMatchObject({ stdout: 'héllo', stderr: 'serve\n', code: 7 });
  expect(await cluster.cli('exec', '-job', 'dns', '--', 'echo', '-h', 'a b')).toMatchObject({ stdout: '-h a b\n' });
  const missing = await cluster.cli('alloc', 'exec', id, 'nothing');
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining('"nothing" was not found') });

  const input = randomBytes(3_000_000);
  const copy = startProgram(cluster, roost('alloc', 'exec', id, 'cat'));
  copy.stdin.end(input);
  expect((await buffer(copy.stdout)).equals(input)).toBe(true);
});

test('on a terminal, the size, a resize and Ctrl-C arrive, and the escape key ends everything', async () => {
  const cluster = await localCluster(['pi']);
  const id = await runningTask(cluster);
  const sized = await onTerminal(cluster, 'alloc', 'exec', id, 'sh', '-c', 'stty size; exit 3').done;
  expect(sized).toMatchObject({ output: expect.stringContaining('31 97'), code: 3 });

  const shell = onTerminal(cluster, 'alloc', 'exec', id, 'env', 'MARK=1', 'PS1=ready>', 'sh');
  await shell.says('ready>');
  shell.type('while sleep 0.1; do stty size; done\r');
  await shell.says('31 97');
  execFileSync('stty', ['-F', shell.output.split('\r')[0], 'rows', '40', 'cols', '120']);
  await shell.says('40 120');
  shell.type('\x03');
  await shell.says(/40 120.*ready>/s);
  shell.type('nohup sleep 600 >/dev/null 2>&1 &\recho "$((6 * 7))"~.\r');
  await shell.says('42~.');
  expect(marked(cluster)).toHaveLength(2);
  shell.type('~.');
  expect((await shell.done).code).toBe(129);
  await expect.poll(() => marked(cluster)).toEqual([]);
});

test('a slow reader holds back a fast writer at either end, and a client that goes ends its command', async () => {
  const cluster = await localCluster(['pi']);
  const id = await runningTask(cluster);
  const settled = async (measure: () => number) => {
    for (let before = -1; before !== measure() || before === 0; await sleep(700)) before = measure();
    return measure();
  };

  const reader = startProgram(cluster, roost('alloc', 'exec', id, 'env', 'MARK=1', 'cat', '/dev/zero'));
  await expect.poll(() => marked(cluster)).toHaveLength(1);
  const [{ pid }] = marked(cluster);
  const written = () => Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);
  const held = await settled(written);
  expect(held).toBeLessThan(32e6);
  expect((await cluster.cli('alloc', 'logs', id)).stdout).toBe('release 1\n');
  reader.stdout.resume();
  await expect.poll(written).toBeGreaterThan(held + 1e6);
  reader.kill('SIGKILL');
  await expect.poll(() => marked(cluster)).toEqual([]);

  const writer = startProgram(cluster, roost('alloc', 'exec', id, 'env', 'MARK=1', 'sleep', '600'));
  let taken = 0;
  const pour = () =>
    writer.stdin.write(Buffer.alloc(65_536), (error) => {
      taken += 65_536;
      if (!error) pour();
    });
  pour();
  await expect.poll(() => marked(cluster)).toHaveLength(1);
  expect(await settled(() => taken)).toBeLessThan(32e6);
  writer.kill('SIGKILL');
  await expect.poll(() => marked(cluster), { timeout: 20_000 }).toEqual([]);
});

test('a browser sends its token first, from our own origin, and a revoked token ends its session', async () => {
  const cluster = await localCluster(['pi']);
  const id = await runningTask(cluster);
  const witness = path.join(cluster.folder, 'ran');
  const command = encodeURIComponent(JSON.stringify(['touch', witness]));
  const url = `${cluster.url}/v1/client/allocation/${id}/exec?ws_handshake=true&command=${command}`;
  const visit = async (origin: string, token: string) => {
    const socket = new WebSocket(url, { origin, ca: cluster.serverFile('ca.pem') });
    const messages = [];
    socket.on('message', (text) => messages.push(JSON.parse(String(text))));
    await once(socket, 'open');
    socket.send(JSON.stringify({ version: 1, auth_token: token }));
    await once(socket, 'close');
    return messages;
  };
  const tokenFor = async (role: string) => (await cluster.cli('token', 'create', '-role', role, role)).stdout.trim();

  const admin = await tokenFor('admin');
  await expect(visit('https://elsewhere.example', admin)).rejects.toThrow('403');
  for (const token of ['', 'wrong', await tokenFor('deploy-only')]) {
    expect(await visit(cluster.url, token)).toEqual([{ error: expect.stringContaining('Permission denied') }]);
  }
  expect(existsSync(witness)).toBe(false);
  expect(await visit(cluster.url, admin)).toEqual([{ exited: true, result: { exit_code: 0 } }]);
  expect(existsSync(witness)).toBe(true);

  const session = cluster.spawn(['alloc', 'exec', '-token', admin, id, 'env', 'MARK=1', 'sleep', '600']);
  await expect.poll(() => marked(cluster)).toHaveLength(1);
  await cluster.cli('token', 'revoke', 'admin');
  expect(await session.done).toMatchObject({ code: 1, stderr: expect.stringContaining('broke off') });
  await expect.poll(() => marked(cluster)).toEqual([]);
});

test.skipIf(!(await hasEtcd()))('a follower passes on commands, files and refusals', { timeout: 120_000 }, async () => {
  const group = await serverGroup();
  await group.join('second');
  await group.startAgent('pi');
  const id = await runningTask(group);
  const follower = (await group.leader()) === 'server' ? 'second' : 'server';
  const run = await group.cliAt(follower, 'alloc', 'exec', id, 'sh', '-c', 'echo hi | tee local/note; exit 4');
  expect(run).toMatchObject({ output: 'hi\n', code: 4 });
  expect((await group.cliAt(follower, 'alloc', 'fs', id, 'serve/local/note')).output).toBe('hi\n');
  const route = { path: `/client/allocation/${id}/exec`, query: { command: '[]' } };
  await expect(group.apiOf(follower).socket(route)).rejects.toThrow(/^The query parameter "command" should be/);
});
