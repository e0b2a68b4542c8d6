import { mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { localCluster } from './support/local-cluster.ts';

const short = ({ stdout }: { stdout: string }) => stdout.replaceAll('.machineconfiguration.openshift.io', '');
const motd = `variable "who" {}
host_config "motd" {
  file "/etc/motd" { content = "\${file("motd.txt")} \${var.who}" }
}`;
const worker = 'apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfigPool\nmetadata: {name: worker}\n';

test('a folder of pools and host configs is applied, changed, pruned and deleted', async () => {
  const cluster = await localCluster([]);
  mkdirSync(path.join(cluster.folder, 'site'));
  cluster.write('site/a.hcl', motd);
  cluster.write('site/b.hcl', 'node_pool "canary" {}');
  cluster.write('site/c.yaml', worker);
  cluster.write('site/motd.txt', 'Hello');
  cluster.write('site/web.nomad.hcl', 'job "web" {}');
  const run = (verb: string, ...flags: string[]) => cluster.cli(verb, '-f', 'site', '-var', 'who=Ada', ...flags);

  expect(short(await run('apply', '--dry-run=server'))).toContain('machineconfig/motd created (server dry run)');
  const first = await run('create');
  expect(short(first)).toBe(
    'machineconfig/motd created\nmachineconfigpool/canary created\nmachineconfigpool/default configured\n',
  );
  expect(first.stderr).toContain('site/web.nomad.hcl is a Nomad job file, so it is left out');
  expect((await run('create')).stderr).toMatch(/site\/a.hcl:2.*already exists/s);
  expect((await run('apply', '-var', 'woh=Bo')).stderr).toContain('No file declares the variable "woh"');
  expect((await cluster.cli('apply', '-f', 'site/web.nomad.hcl')).stderr).toContain('This is a Nomad job');

  cluster.write('site/motd.txt', 'Welcome');
  expect(short(await run('apply', '-n', 'default'))).toMatch(
    /motd configured\n.*canary unchanged\n.*default unchanged/,
  );

  for (const name of ['b.hcl', 'c.yaml']) rmSync(path.join(cluster.folder, 'site', name));
  const pruned = await run('apply', '--prune', '-yes');
  expect(short(pruned)).toBe('machineconfig/motd unchanged\nmachineconfigpool/canary pruned\n');
  expect(pruned.stderr).toContain('"default" is built in, so it stays');
  expect(short(await run('delete'))).toBe('machineconfig "motd" deleted\n');
  expect((await cluster.cli('delete', 'mc', 'motd')).stderr).toContain('MachineConfig "motd" not found');
  expect((await cluster.cli('delete', 'mcp/worker')).stderr).toContain('cannot be deleted');
});

test('pools that wait for each other apply not at all, and their order can be turned around', async () => {
  const cluster = await localCluster([]);
  const apply = (a: string, b: string) => {
    const input = `node_pool "a" { after = [${a}] }\nnode_pool "b" { after = [${b}] }\n`;
    return cluster.spawn(['apply', '-f', '-'], { input }).done;
  };
  expect((await apply('"b"', '"a"')).stderr).toMatch(/<stdin>:1.*would wait for itself/s);
  expect(short(await apply('', '"a"'))).toMatch(/a created\n.*b created/);
  expect(short(await apply('"b"', ''))).toMatch(/a configured\n.*b configured/);
});
