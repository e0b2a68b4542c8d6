import { spawn, spawnSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { killRepeatedly } from '../scripts/bench/kill-rounds.ts';
import { localCluster, Run } from './support/local-cluster.ts';

const seed = Number(process.env.SEED ?? 1);

test('kill -9 of a server that is starting, writing or compacting loses no acknowledged write', async () => {
  const { folder } = await localCluster();
  const tally = await killRepeatedly({ program: inject('roost'), folder, kills: 10, seed });
  expect(tally.compactions).toBeGreaterThan(0);
  expect(tally.acknowledgedWrites).toBeGreaterThan(50);
});

test('that check fails when a store does lose writes', async () => {
  const { folder } = await localCluster();
  const afterKill = (done: number, dataDir: string) => {
    const [store, copy] = [path.join(dataDir, 'store'), path.join(folder, 'copy')];
    if (done === 2) cpSync(store, copy, { recursive: true });
    if (done !== 3) return;
    rmSync(store, { recursive: true });
    cpSync(copy, store, { recursive: true });
  };
  await expect(killRepeatedly({ program: inject('roost'), folder, kills: 3, seed, afterKill })).rejects.toThrow(
    /was acknowledged as .*, and is /,
  );
});

const canTrace = spawnSync('strace', ['-f', '-o', '/dev/null', 'true']).status === 0;
if (!canTrace) console.warn('Skipping the test of the order of syncs: strace is missing, or may not trace.');

// The kernel keeps what a killed process wrote, synced or not, so only the calls themselves can show this.
test.runIf(canTrace)('files and folders are synced before anything that depends on them', async () => {
  const cluster = await localCluster();
  const [dataDir, traceFile] = [cluster.dataDir('server'), path.join(cluster.folder, 'trace')];
  const calls = 'trace=/^(write|writev|pwrite64|fsync|fdatasync|rename|renameat2?|mkdir|mkdirat)$';
  const roost = [inject('roost'), 'server', '--data-dir', dataDir, '--bind', '127.0.0.1', '--port', '0'];
  const tracing = ['-f', '-yy', '-s', '0', '--seccomp-bpf', '-e', calls, '-o', traceFile, process.execPath, ...roost];
  const traced = new Run(spawn('strace', tracing, { env: { ...cluster.env, UV_USE_IO_URING: '0' }, detached: true }));
  const stop = () => traced.child.exitCode === null && !traced.child.signalCode && process.kill(-traced.child.pid);
  onTestFinished(() => void stop());
  await traced.says(/^roost agent /m);
  cluster.url = cluster.serverFile('address');
  const { api } = cluster;
  for (let turn = 0; turn < 30; turn++) await api.put('/var/big', { Items: { value: `${turn}`.padEnd(60_000) } });
  stop();
  await traced.done;

  const { faults, counts } = judge(callsIn(readFileSync(traceFile, 'utf8')), cluster.folder);
  expect(faults).toEqual([]);
  expect(counts.appends).toBeGreaterThan(30);
  expect(counts.renamed).toEqual(expect.arrayContaining(['snapshot.json', 'journal', 'ca-key.pem', 'variables.key']));
});

/** A sync counts from when it returns, and any other call from when it begins. */
function callsIn(trace: string) {
  const syncing = new Map<string, string>();
  return trace.split('\n').flatMap((line) => {
    const [, thread, call = ''] = /^(\d+) +(.*)/.exec(line) ?? [];
    if (/^<... f(data)?sync resumed/.test(call)) return [syncing.get(thread)];
    if (!/^f(data)?sync.*<unfinished/.test(call)) return / = -1 /.test(call) ? [] : [call];
    syncing.set(thread, call);
    return [];
  });
}

/** Follows what a power cut could still take back, and notes each time that something relied on it. */
function judge(calls: string[], root: string) {
  const unsynced = new Set<string>();
  const faults: string[] = [];
  const counts = { appends: 0, renamed: [] };
  const isData = (file = '') => file.startsWith(path.join(root, 'data')) && path.basename(file) !== 'acknowledged';
  const demand = (what: string, files: string[]) =>
    faults.push(...files.filter((file) => unsynced.has(file)).map((file) => `${what} before ${file} was synced`));
  const store = path.join(root, 'data', 'server', 'store');
  for (const call of calls) {
    const file = /^\w+\(\d+<([^>]*)>/.exec(call)?.[1];
    const [from, to] = [...call.matchAll(/"([^"]+)"/g)].map(([, text]) => text);
    if (/^f(data)?sync/.test(call)) unsynced.delete(file);
    else if (call.startsWith('mkdir') && isData(from)) unsynced.add(path.dirname(from));
    else if (call.startsWith('rename') && isData(to)) {
      demand(
        `renamed ${to}`,
        [from, path.dirname(to)].filter((each) => each !== path.dirname(store)),
      );
      unsynced.add(path.dirname(to));
      counts.renamed.push(path.basename(to));
    } else if (file?.startsWith('TCP')) demand('answered', [path.join(store, 'journal')]);
    else if (isData(file)) {
      if (file === path.join(store, 'journal')) {
        demand(
          'appended',
          [...unsynced].filter((each) => each !== file),
        );
        counts.appends += 1;
      }
      unsynced.add(file);
    }
  }
  return { faults: [...new Set(faults)], counts };
}
