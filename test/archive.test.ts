import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readlinkSync, realpathSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, inject, test } from 'vitest';
import { type LocalCluster, localCluster } from './support/local-cluster.ts';
import { runMainJob } from './support/main-job.ts';
import { nodeMirror } from './support/node-mirror.ts';
import { findProgram } from './support/programs.ts';
import { launch, scratchSystem } from './support/scratch-system.ts';

const node24 = findProgram('node24');

function buildArchive({ folder }: LocalCluster, ...flags: string[]) {
  const places = ['--program', path.dirname(inject('roost')), '--out', path.join(folder, 'release')];
  return launch([process.execPath, '--import', 'tsx', 'scripts/archive.ts', ...places, ...flags]).done;
}

test('the archive has the official Node of the chosen architecture, and an altered one is refused', async () => {
  const [cluster, mirror] = [await localCluster(), await nodeMirror()];
  const built = await buildArchive(cluster, '--mirror', mirror.url, '--arch', 'arm64');
  const file = built.stdout.trim();
  const tar = (...args: string[]) => execFileSync('tar', ['-zf', file, '--wildcards', ...args], { encoding: 'utf8' });

  expect(file, built.output).toMatch(/\/roost-[\d.]+-linux-arm64\.tar\.gz$/);
  expect(tar('-xO', '*/node/bin/node')).toContain('official-arm64');
  expect(tar('-t', '*/node/').match(/(?<=\/node\/).*\w$/gm)).toEqual(['LICENSE', 'bin/node']);
  expect(execFileSync('sha256sum', ['-c', `${file}.sha256`], { cwd: path.dirname(file) }).toString()).toContain('OK');

  mirror.tamper();
  const refused = await buildArchive(cluster, '--mirror', mirror.url, '--arch', 'x64');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('does not match its checksum') });
  expect(existsSync(file.replace('arm64', 'x64'))).toBe(false);
});

test('a Node that is not supported is refused before any download', async () => {
  const [cluster, mirror] = [await localCluster(), await nodeMirror()];
  const refused = await buildArchive(cluster, '--mirror', mirror.url, '--node-version', '20');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('Node 22 or 24, not with 20') });
  expect(mirror.heard).toEqual([]);
});

test.skipIf(!node24)(
  'the archive runs the main job on its own Node, with an empty PATH',
  { timeout: 180_000 },
  async () => {
    const cluster = await localCluster();
    const built = await buildArchive(cluster, '--node', node24);
    expect(built.code, built.output).toBe(0);
    execFileSync('tar', ['-xzf', built.stdout.trim(), '-C', cluster.folder]);
    const top = path.join(cluster.folder, path.basename(built.stdout.trim(), '.tar.gz'));
    symlinkSync(path.join(top, 'bin/roost'), path.join(cluster.folder, 'roost'));
    cluster.command = ['env', 'PATH=', path.join(cluster.folder, 'roost')];
    await runMainJob(cluster);

    const { pid } = cluster.daemons.get('a').child;
    expect(readlinkSync(`/proc/${pid}/exe`)).toBe(path.join(top, 'node/bin/node'));
    expect(readFileSync(`/proc/${pid}/maps`, 'utf8')).not.toContain(
      path.resolve(realpathSync(node24), '../../lib/libnode'),
    );

    // A service must not depend on the folder where the archive happened to be unpacked.
    const system = scratchSystem(cluster);
    const join = ['--server', cluster.url, '--token', cluster.serverFile('agent.token'), '--name', 'b'];
    expect((await cluster.cli('install', 'agent', '--root', system.root, '--routing', 'off', ...join)).code).toBe(0);
    const service = system.start('agent');
    await service.says('Connected to');
    expect(readFileSync(`/proc/${service.child.pid}/maps`, 'utf8')).not.toContain(top);
    expect(readlinkSync(`/proc/${service.child.pid}/exe`)).toContain(system.at('/usr/local/lib/roost/node-24.'));
  },
);
